import '@fontsource-variable/inter/wght.css'
import '@fontsource-variable/jetbrains-mono/wght.css'
import './styles/theme.css'
import './styles/components.css'
import './styles/frame.css'
import './styles/bench.css'
import './styles/screens.css'
import { render } from 'preact'
import { App } from './frame/app.js'
import { start } from './session/socket.js'

start()
render(<App />, document.body)
