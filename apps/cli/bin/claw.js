#!/usr/bin/env node
require('./code-cache.js').run(require.resolve('../dist/main.cjs'))
