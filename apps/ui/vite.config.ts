import { defineConfig } from 'vite'

export default defineConfig({
  root: 'page',
  base: './',
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  build: {
    outDir: '../dist/page',
    emptyOutDir: true,
    // The Content-Security-Policy allows no data: URL.
    assetsInlineLimit: 0,
    license: { fileName: 'third-party.md' },
    reportCompressedSize: false,
  },
})
