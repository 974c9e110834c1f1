import { constants, copyFile, stat, utimes } from 'node:fs/promises';
import { devNull } from 'node:os';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import { findProgram, type Variables } from '../process/index.ts';
import { unusable } from './failure.ts';
import type { RawPath } from './paths.ts';

export interface GitCall {
  cwd?: string;
  env?: Variables;
  config?: Readonly<Record<string, string>>;
  /** Config that may hold a credential, and so stays off the command line. */
  secretConfig?: Readonly<Record<string, string>>;
  input?: Uint8Array | AsyncIterable<Uint8Array>;
  /** Takes the output, which then never passes through memory. */
  outputFile?: string;
  signal?: AbortSignal;
  /** Keeps the user's git config and environment, which hold the credentials for a remote. */
  asUser?: boolean;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** What `git lfs install` writes. */
export const LFS_FILTER = {
  'filter.lfs.clean': 'git-lfs clean -- %f',
  'filter.lfs.smudge': 'git-lfs smudge -- %f',
  'filter.lfs.process': 'git-lfs filter-process',
  'filter.lfs.required': 'true',
};

/** A repository's config could name a program for a fetch, which a partial clone starts by itself. */
export const ONLY_READS: GitCall = { env: { GIT_ALLOW_PROTOCOL: 'none', GIT_NO_LAZY_FETCH: '1' } };

const MAX_OUTPUT_BYTES = 1024 ** 3;
const BYTES = { objectMode: false };
const NO_SIDE_EFFECTS = {
  'core.hooksPath': devNull,
  'core.fsmonitor': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};
const SEALED = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: devNull,
  GIT_ATTR_NOSYSTEM: '1',
  GIT_DEFAULT_REF_FORMAT: 'files',
};
/** A runner started from a git hook inherits these, and they would aim every call at that repository. */
const LOCATES_A_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE)$/;

/** Runs git, by default with none of the machine's or the user's configuration. */
export class Git {
  constructor(
    readonly environment: Variables,
    private readonly defaults: GitCall = {},
  ) {}

  /** The same git, with `call` as part of each of its calls. */
  with(call: GitCall): Git {
    const { env, config } = this.defaults;
    const merged = { env: { ...env, ...call.env }, config: { ...config, ...call.config } };
    return new Git(this.environment, { ...this.defaults, ...call, ...merged });
  }

  async run(args: readonly string[], call: GitCall = {}): Promise<Buffer> {
    const { exitCode, stdout, stderr } = await this.attempt(args, call);
    if (exitCode === 0) return stdout;
    throw unusable(`git ${args[0]} failed: ${stderr}`);
  }

  async text(args: readonly string[], call: GitCall = {}): Promise<string> {
    return (await this.run(args, call)).toString().replace(/\n$/, '');
  }

  /** For commands whose exit code is an answer. */
  async attempt(args: readonly string[], own: GitCall = {}): Promise<GitResult> {
    const call = this.with(own).defaults;
    const config = Object.entries({ ...NO_SIDE_EFFECTS, ...call.config });
    const result = await execa(
      this.program(),
      [...config.flatMap((pair) => ['-c', pair.join('=')]), ...args],
      {
        cwd: call.cwd ?? '/',
        env: withConfig(
          { ...this.inherited(call), LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', ...call.env },
          call.secretConfig,
        ),
        extendEnv: false,
        ...(call.input === undefined
          ? { stdin: 'ignore' }
          : { input: call.input instanceof Uint8Array ? call.input : Readable.from(call.input, BYTES) }),
        stdout: call.outputFile === undefined ? 'pipe' : { file: call.outputFile },
        buffer: { stdout: call.outputFile === undefined },
        encoding: 'buffer',
        stripFinalNewline: false,
        maxBuffer: MAX_OUTPUT_BYTES,
        cancelSignal: call.signal,
        reject: false,
      },
    );
    call.signal?.throwIfAborted();
    const stderr = withoutCredentials(
      Buffer.from(result.stderr ?? [])
        .toString()
        .trim(),
    );
    if (result.exitCode === undefined || (result.failed && result.exitCode === 0)) {
      const cause = withoutCredentials(result.originalMessage || stderr);
      throw unusable(`git ${args[0]} did not finish: ${cause}`);
    }
    return { exitCode: result.exitCode, stdout: Buffer.from(result.stdout ?? []), stderr };
  }

  /** For commands that print nothing, or fail, where there is no answer. */
  async find(args: readonly string[], call: GitCall = {}): Promise<string | undefined> {
    const { exitCode, stdout } = await this.attempt(args, call);
    return (exitCode === 0 && stdout.toString().replace(/\n$/, '')) || undefined;
  }

  private program(): string {
    const path = findProgram('git', this.environment);
    if (path !== undefined) return path;
    const message = "git is not on the runner's PATH. Install git, then start the runner again.";
    throw unusable(message);
  }

  private inherited(call: GitCall): Variables {
    if (!call.asUser) return { PATH: this.environment.PATH, ...SEALED };
    return Object.fromEntries(
      Object.entries(this.environment).filter(
        ([name]) => !LOCATES_A_REPOSITORY.test(name) && !name.startsWith('SYNOD_'),
      ),
    );
  }
}

function withConfig(env: Variables, config: GitCall['secretConfig']): Variables {
  if (config === undefined) return env;
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const entries = Object.entries(config);
  const added = entries.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...env, ...Object.fromEntries(added), GIT_CONFIG_COUNT: String(first + entries.length) };
}

/** Another machine's address is `scheme://host/path`, or `host:path` as scp has it. */
export function isOnThisMachine(address: string): boolean {
  return !/^(?!file:)[^/]+:/.test(address);
}

/** A repository's address may carry a token, and messages reach other people. */
export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^/\s]+@/g, '$1').replace(/(https?:\/\/[^\s?']+)\?[^\s']*/g, '$1');
}

/** The fields of a command's `-z` output, one character for each byte. */
export function fields(output: Buffer): string[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}

/** The input of a command's `-z --stdin`. */
export function asFields(rows: readonly string[]): Buffer {
  return Buffer.from(rows.map((row) => `${row}\0`).join(''), 'latin1');
}

export interface TreeEntry {
  mode: string;
  id: string;
}

/** Reads the output of `ls-tree -z`. */
export function entriesIn(output: Buffer): Map<RawPath, TreeEntry> {
  return new Map(
    fields(output).map((row) => {
      const tab = row.indexOf('\t');
      const [mode = '', , id = ''] = row.slice(0, tab).split(' ');
      return [row.slice(tab + 1), { mode, id }];
    }),
  );
}

/** Git trusts what an index says of files that are older than the index, so a copy must not be newer. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const seconds = Math.floor((await stat(from)).mtimeMs / 1000);
  await copyFile(from, to, constants.COPYFILE_FICLONE);
  await utimes(to, seconds, seconds);
}
