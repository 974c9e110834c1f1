import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';

const PHONE = { width: 360, height: 740 };
const UNFADED = 'button { opacity: 1 !important; transition: none !important }';

/** A page looks the same on either backing, so each is checked once. */
const checked = new Set<string>();

async function faultsIn(page: Page, options: axe.RunOptions): Promise<string[]> {
  // A colour that is still fading in would be judged half way.
  await page.evaluate(
    'document.getAnimations().forEach((one) => one.effect.getTiming().iterations === 1 && one.finish())',
  );
  // A button that is off is faded, and exempt. One that came on while axe ran would be judged by its faded colour.
  await page.evaluate(`(document.adoptedStyleSheets = [new CSSStyleSheet()])[0].replaceSync('${UNFADED}')`);
  const run = `axe.run(${JSON.stringify({ ...options, resultTypes: ['violations'] })}).then((all) => all.violations)`;
  const violations: axe.Result[] = await page.evaluate(run);
  await page.evaluate('document.adoptedStyleSheets = []');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/**
 * The page as it stands has no fault that axe calls serious, in either theme, and fits a phone.
 * With SYNOD_TEST_SCREENSHOTS, pictures of it are saved in that folder under `name`.
 */
export async function expectUsable(page: Page, name: string): Promise<void> {
  const key = `${expect.getState().testPath} ${name}`;
  if (checked.has(key)) return;
  checked.add(key);
  const folder = process.env.SYNOD_TEST_SCREENSHOTS;
  const picture = async (view: string): Promise<unknown> =>
    folder && page.screenshot({ path: join(folder, `${name}-${view}.png`), fullPage: true });
  const desk = page.viewportSize() ?? PHONE;
  if (await page.evaluate('!window.axe')) await page.evaluate(axe.source);

  await picture('light');
  expect.soft(await faultsIn(page, {}), `${name}, light`).toEqual([]);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize(PHONE);
  await expect
    .poll(() => page.evaluate('document.documentElement.scrollWidth'), { message: `${name}, on a phone` })
    .toBe(PHONE.width);
  await picture('phone');
  const runOnly = ['color-contrast', 'link-in-text-block', 'scrollable-region-focusable'];
  expect.soft(await faultsIn(page, { runOnly }), `${name}, dark and on a phone`).toEqual([]);
  await page.emulateMedia({ colorScheme: null });
  await page.setViewportSize(desk);
}
