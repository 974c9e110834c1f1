import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { RunnerOptions } from '@synod/runner';
import { defaultDataOf, type Invocation } from '../invocation.ts';
import type { Settings } from '../settings.ts';

/** The settings that name a token or a key. Certificates are no secret, and agents may need the same file. */
const SECRET_SETTING = /(TOKEN_FILE|KEY_FILE|SECRET_FILE|CREDENTIALS)$/;

/** What a runner's sandbox keeps from agents. The usual data folder may hold another server's tokens, or a login. */
export function guardedPaths(
  invocation: Invocation,
  settings: Settings,
  data: string,
): RunnerOptions['guarded'] {
  const usualData = defaultDataOf(invocation);
  try {
    // Only what exists can be hidden, and a person may sign in while an agent runs.
    mkdirSync(usualData, { mode: 0o700 });
  } catch {}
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
