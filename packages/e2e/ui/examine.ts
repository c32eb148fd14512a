import { join } from 'node:path'
import axe from 'axe-core'
import { expect } from 'vitest'

const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 720 } }

async function seriousViolations(page) {
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source)
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ resultTypes: ['violations'] }),
  )
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))
}

/** The grids in which one cell is drawn over another. */
const overlappingGrids = (page) =>
  page.evaluate(() => {
    const overlap = (a, b) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1
    return [...document.querySelectorAll('main *')]
      .filter((element) => getComputedStyle(element).display === 'grid')
      .filter((grid) => {
        const cells = [...grid.children].map((cell) => cell.getBoundingClientRect())
        return cells.some((a, at) => cells.slice(at + 1).some((b) => overlap(a, b)))
      })
      .map((grid) => grid.className)
  })

/** Checks the screen with axe, in both themes and widths. `SCREENSHOTS=FOLDER` also saves it. */
export async function examine(page, name) {
  for (const [size, viewport] of Object.entries(SIZES).reverse()) {
    await page.setViewportSize(viewport)
    for (const colorScheme of ['dark', 'light']) {
      const title = `${name}-${size}-${colorScheme}`
      await page.emulateMedia({ colorScheme })
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor()
      if (process.env.SCREENSHOTS) {
        await page.screenshot({
          path: join(process.env.SCREENSHOTS, `${title}.png`),
          fullPage: true,
        })
      }
      expect.soft(await seriousViolations(page), title).toEqual([])
    }
    expect.soft(await overlappingGrids(page), `${name} on a ${size}`).toEqual([])
    const width = () => page.evaluate(() => document.documentElement.scrollWidth)
    await expect.poll(width, { message: `${name} on a ${size}` }).toBe(viewport.width)
  }
}
