import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { outOfReach } from './reach.ts';

export const PHONE = { width: 360, height: 740 };
export const DESK = { width: 1360, height: 860 };

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
/** The rules whose verdict can change with the theme or the width. */
const ABOUT_LOOKS = ['color-contrast', 'link-in-text-block', 'scrollable-region-focusable'];

/** A page looks the same on either backing, so each is checked once. */
const checked = new Set<string>();

function isFirstSightOf(key: string): boolean {
  return !checked.has(key) && Boolean(checked.add(key));
}

/** Runs in the page. Of a page with a dialog, only that can be used. */
async function seriousFaults(runOnly: string[] | undefined): Promise<string[]> {
  // A colour that is still fading in would be judged half way.
  for (const one of document.getAnimations()) if (one.effect?.getTiming().iterations === 1) one.finish();
  // A button that is off is faded, and exempt. One that came on while axe ran would be judged by its faded colour.
  const unfaded = new CSSStyleSheet();
  unfaded.replaceSync('button { opacity: 1 !important; transition: none !important }');
  document.adoptedStyleSheets = [unfaded];
  const layer = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document;
  const { run } = (window as unknown as { axe: typeof axe }).axe;
  const { violations } = await run(layer, { runOnly, resultTypes: ['violations'] });
  document.adoptedStyleSheets = [];
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/** With SYNOD_TEST_SCREENSHOTS, a picture is saved in that folder too. */
async function expectNoFault(page: Page, name: string, runOnly?: string[]): Promise<void> {
  const folder = process.env.SYNOD_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  if (await page.evaluate('!window.axe')) await page.evaluate(`${AXE};0`);
  expect.soft(await page.evaluate(seriousFaults, runOnly), name).toEqual([]);
}

async function expectNoFaultInTheDark(page: Page, name: string): Promise<void> {
  await page.emulateMedia({ colorScheme: 'dark' });
  await expectNoFault(page, `${name}-dark`, ABOUT_LOOKS);
  await page.emulateMedia({ colorScheme: null });
}

/** Every control that is on offer is in the tab order, and within the width of the screen. */
export function expectInReach(page: Page): Promise<void> {
  return expect.poll(() => page.evaluate(outOfReach), { message: page.url() }).toEqual([]);
}

/** The page as it stands has no fault that axe calls serious: light on a desk, and dark on a phone, which it fits. */
export async function expectUsable(page: Page, name: string): Promise<void> {
  if (!isFirstSightOf(`${expect.getState().testPath} ${name}`)) return;
  const before = page.viewportSize() ?? PHONE;
  await page.setViewportSize(DESK);
  await expectNoFault(page, `${name}-light`);
  await page.setViewportSize(PHONE);
  await expectInReach(page);
  await expectNoFaultInTheDark(page, name);
  await page.setViewportSize(before);
}

/** Runs in the page. Dialogs that only ask are all drawn by one component, so they share a name. */
function nameOfTopDialog(): string | undefined {
  const dialog = [...document.querySelectorAll('dialog:modal')].at(-1);
  if (dialog?.querySelector(':scope > form') && !dialog.querySelector('form > :not(p, .row)'))
    return 'question';
  const labels = [...(dialog?.querySelectorAll('label, dt, .button') ?? [])].map((one) => one.textContent);
  return (
    dialog &&
    labels
      .join(' ')
      .toLowerCase()
      .replace(/[^a-z]+/g, '-')
      .slice(0, 120)
  );
}

/** The top dialog, if there is one, has no fault that axe calls serious in either theme. */
export async function expectDialogUsable(page: Page): Promise<void> {
  const name = await page.evaluate(nameOfTopDialog);
  if (!name || !isFirstSightOf(name)) return;
  await expectNoFault(page, `dialog-${name}-light`);
  await expectNoFaultInTheDark(page, `dialog-${name}`);
}
