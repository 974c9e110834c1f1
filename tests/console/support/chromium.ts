import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type Browser, chromium } from 'playwright-core';

const run = promisify(execFile);
const CACHE = fileURLToPath(new URL('../../../.cache/chromium-headless-shell', import.meta.url));
const FETCH_TIMEOUT_MS = 10 * 60_000;
/** The headless shell has no window to draw, and opens a page several times faster than the whole browser. */
const SHELL = 'chromium-headless-shell';
const NAMES = [SHELL, 'chromium', 'chromium-browser', 'google-chrome'];

export interface Chromium {
  executablePath: string;
  /** What it needs in its environment to find its libraries and fonts. */
  variables?: Record<string, string>;
}

/** SYNOD_TEST_CHROMIUM, or one on PATH, or else Debian's, fetched into the project's cache folder. */
export async function findOrFetchChromium(): Promise<Chromium> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const installed = process.env.SYNOD_TEST_CHROMIUM ?? onPath;
  if (installed) return { executablePath: installed };

  if (!existsSync(CACHE)) await fetchChromium();
  const libraries = ['x86_64', 'aarch64'].flatMap((machine) =>
    ['usr/lib', 'lib'].flatMap((lib) =>
      ['', 'pulseaudio'].map((sub) => join(CACHE, lib, `${machine}-linux-gnu`, sub)),
    ),
  );
  return {
    executablePath: join(CACHE, 'usr/lib/chromium', SHELL),
    variables: {
      LD_LIBRARY_PATH: libraries.filter(existsSync).join(delimiter),
      FONTCONFIG_FILE: join(CACHE, 'fonts.conf'),
    },
  };
}

export function launch({ executablePath, variables }: Chromium): Promise<Browser> {
  return chromium.launch({
    executablePath,
    env: { PATH: process.env.PATH ?? '', ...variables },
    // No name resolves, so whatever the browser tries by itself stays on this machine.
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** Unpacks it with those of its dependencies that the system lacks. It needs no root, and installs nothing. */
async function fetchChromium(): Promise<void> {
  console.error(`Fetching Chromium into ${CACHE}`);
  await mkdir(join(CACHE, '..'), { recursive: true });
  const scratch = await mkdtemp(`${CACHE}-fetching-`);
  const [lists, archives, root] = [join(scratch, 'lists'), join(scratch, 'archives'), join(scratch, 'root')];
  const settings = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${scratch}`,
    `Dir::Cache::Archives=${archives}`,
    'Debug::NoLocking=1',
  ];
  const apt = (...args: string[]): Promise<unknown> =>
    run('apt-get', [...settings.flatMap((setting) => ['-o', setting]), ...args], {
      timeout: FETCH_TIMEOUT_MS,
    });
  try {
    for (const folder of [lists, archives]) await mkdir(join(folder, 'partial'), { recursive: true });
    // A source that fails here may not be the one with the packages, so the download has the last word.
    await apt('update').catch(() => {});
    await apt(
      'install',
      '--yes',
      '--download-only',
      '--reinstall',
      '--no-install-recommends',
      SHELL,
      'chromium-common',
      'fonts-dejavu-core',
    );
    for (const name of await readdir(archives)) {
      if (name.endsWith('.deb')) await run('dpkg-deb', ['--extract', join(archives, name), root]);
    }
    // Fontconfig takes a relative cachedir from the working folder, whatever its prefix.
    const fonts = `<dir prefix="relative">usr/share/fonts</dir><cachedir>${join(CACHE, 'font-cache')}</cachedir>`;
    await writeFile(join(root, 'fonts.conf'), `<fontconfig>${fonts}</fontconfig>`);
    await rename(root, CACHE);
  } catch (cause) {
    // Another test run may have fetched it meanwhile.
    if (!existsSync(CACHE))
      throw new Error(`Chromium is not on PATH and could not be fetched: ${(cause as Error).message}`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
