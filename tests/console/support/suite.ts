import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished } from 'vitest';
import { describeOnBothBackings, type SuiteOptions } from '../../support/suite.ts';
import type { Synod } from '../../support/synod.ts';
import { type Chromium, launch } from './chromium.ts';
import { expectDialogUsable, expectInReach, PHONE } from './usable.ts';

export interface Visit extends BrowserContextOptions {
  /** By default the suite's admin's; null for none. */
  token?: string | null;
  /** The browser's reports of failed requests that the test brings about. */
  expected?: RegExp;
  /** The gateway or the proxy that the browser talks to; by default the first gateway. */
  through?: { url: string };
}

/** Opens a path on a phone's screen, in a browser context that ends with the test. Two people are two calls. */
export type Open = (path: string, visit?: Visit) => Promise<Page>;

/** It only ends a hang. */
const PATIENCE_MS = 90_000;

/** Whatever goes wrong in a page: errors, warnings, breaches of its security policy, alerts and outside requests. */
function watch(page: Page, origin: string): string[] {
  const faults: string[] = [];
  page.on(
    'console',
    (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()),
  );
  page.on('pageerror', (error) => faults.push(String(error.stack)));
  page.on('dialog', (dialog) => faults.push(`A dialog opened: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    'request',
    (request) => new URL(request.url()).origin === origin || faults.push(`It asked for ${request.url()}`),
  );
  return faults;
}

/** Declares a suite on both backings, each of whose tests fails if anything goes wrong in a page. */
export function describeInBrowser(
  name: string,
  body: (synod: Synod, open: Open) => void,
  options?: SuiteOptions,
): void {
  let browser: Browser;

  const openOn =
    (synod: Synod): Open =>
    async (path, { token = synod.admin.token, expected, through, ...profile } = {}) => {
      const origin = through?.url ?? (synod.urls[0] as string);
      const context = await browser.newContext({ viewport: PHONE, ...profile });
      context.setDefaultTimeout(PATIENCE_MS);
      const page = await context.newPage();
      const faults = watch(page, origin);
      onTestFinished(async () => {
        await context.close();
        expect(faults.filter((fault) => !expected?.test(fault))).toEqual([]);
      });
      await page.goto(`${origin}${path}${token ? `#token=${token}` : ''}`);
      return page;
    };

  describe.skipIf(!inject('chromium'))('console', () => {
    beforeAll(async () => {
      browser = await launch(inject('chromium') as Chromium);
    });
    afterAll(() => browser?.close());
    describeOnBothBackings(name, (synod) => body(synod, openOn(synod)), options);
  });
}

/** Waits until a part of the page shows each of the texts. */
export async function shows(part: Locator, ...texts: string[]): Promise<void> {
  for (const text of texts) await expect.poll(() => part.innerText()).toContain(text);
}

/** Works a control by keyboard, once a finger could too. On the way it checks the other controls, and their dialog. */
export async function operate(control: Locator, key: 'Enter' | 'Space' = 'Enter'): Promise<void> {
  await control.click({ trial: true });
  await expectInReach(control.page());
  await expectDialogUsable(control.page());
  await control.press(key);
}

export function press(within: Page | Locator, name: string): Promise<void> {
  return operate(within.getByRole('button', { name, exact: true }));
}

/** The page's title, status and actions. */
export function headOf(page: Page): Locator {
  return page.locator('.page-head');
}

/** A node of the graph. Given a status, it is found only while it has that one. */
export function nodeOf(page: Page, key: string, status?: string): Locator {
  const has = status ? page.getByRole('img', { name: status, exact: true }) : undefined;
  return page.getByRole('region', { name: 'Graph' }).getByTitle(key, { exact: true }).filter({ has });
}

export function region(page: Page, name: string): Locator {
  return page.getByRole('region', { name, exact: true });
}

export function rowsOf(page: Page, list: string): Locator {
  return page.getByRole('list', { name: list, exact: true }).getByRole('listitem');
}

export function follow(within: Page | Locator, name: string): Promise<void> {
  return operate(within.getByRole('link', { name, exact: true }));
}
