import { basename, extname, relative, sep } from 'node:path'

const words = (text: string) => new Set(text.trim().split(/\s+/))

/** Programs, scripts and libraries. OpenOCD runs `.cfg` and `.tcl` files, and GDB `.gdb` files. */
const EXTENSIONS = words(`
  .js .mjs .cjs .jsx .ts .mts .cts .tsx .node .so .dll .dylib .exe
  .py .pyc .pyw .pth .rb .pl .php .lua .sh .bash .zsh .fish .ps1 .bat .cmd
  .c .h .cc .cpp .hpp .ino .rs .go .mk .cmake .cfg .tcl .gdb`)

/** Files that claw, an agent's host, a build tool or a shell takes orders from. */
const NAMES = words(`
  claw.toml package.json .npmrc .mcp.json .claude.json opencode.json opencode.jsonc
  agents.md claude.md gemini.md makefile gnumakefile cmakelists.txt platformio.ini
  .gdbinit .gitconfig .env .envrc .profile .bashrc .bash_profile .zshrc .zshenv .zprofile`)

const ALWAYS_CLOSED = words('node_modules .git')

/** Closed unless the work folder is itself inside one, as a worktree under `.claude` is. */
const SETTINGS_FOLDERS = words(
  '.claude .codex .gemini .cursor .opencode .vscode .github .husky .ssh',
)

/** Whether some program could run this file, or read it as its settings. It goes by the path. */
export function isCode(path: string, workFolder: string): boolean {
  const hasPart = (names: Set<string>, way: string) =>
    way
      .toLowerCase()
      .split(sep)
      .some((part) => names.has(part))
  return (
    EXTENSIONS.has(extname(path).toLowerCase()) ||
    NAMES.has(basename(path).toLowerCase()) ||
    hasPart(ALWAYS_CLOSED, path) ||
    hasPart(SETTINGS_FOLDERS, relative(workFolder, path))
  )
}
