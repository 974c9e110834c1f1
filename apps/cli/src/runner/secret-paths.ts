import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { RunnerOptions } from '@synod/runner';
import { defaultDataOf, type Invocation } from '../invocation.ts';
import type { Settings } from '../settings.ts';

/** The settings that name a token or a key. Certificates are no secret, and agents may need the same file. */
const SECRET_SETTING = /(TOKEN_FILE|KEY_FILE|SECRET_FILE|SECRETS_DIR|CREDENTIALS)$/;

/** What a runner's sandbox keeps from agents. The usual data folder may hold another server's tokens, or a login. */
export function guardedPaths(
  invocation: Invocation,
  settings: Settings,
  data: string,
): RunnerOptions['guarded'] {
  const usualData = defaultDataOf(invocation);
  // Only what exists can be hidden, and a person may sign in or set a secret while an agent runs.
  for (const folder of [usualData, settings.SYNOD_SECRETS_DIR]) {
    try {
      if (folder) mkdirSync(folder, { mode: 0o700, recursive: folder !== usualData });
    } catch {}
  }
  const named = Object.entries(settings).flatMap(([name, path]) =>
    SECRET_SETTING.test(name) && typeof path === 'string' ? withItsVolume(resolve(path)) : [],
  );
  return {
    home: invocation.homeDir,
    secrets: [data, usualData, ...named],
    programs: [dirname(invocation.script)],
  };
}

/** Kubernetes renews a mounted secret by writing a new file beside the old one. */
function withItsVolume(path: string): string {
  return existsSync(join(dirname(path), '..data')) ? dirname(path) : path;
}
