import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { HeldRole } from '@synod/contracts';
import { ServerProcess, type Variables } from './cli.ts';

/** A `command` executor that runs a task's prompt as JavaScript, with `fs` and `child_process` at hand. */
export const scriptExecutor = {
  command: [process.execPath, '-e', String.raw`eval(fs.readFileSync(0, 'utf8').replace(/^.*\n\n/, ''))`],
};

/** A PATH, made in `dir`, with the few programs that a runner needs and none of the machine's agents. */
export function pathWithoutAgents(dir: string, programs = ['git', 'sh', 'ps', 'bwrap']): string {
  const bin = join(dir, 'bin');
  mkdirSync(bin);
  for (const program of programs) {
    const found = (process.env.PATH ?? '')
      .split(delimiter)
      .map((folder) => join(folder, program))
      .find(existsSync);
    if (found) symlinkSync(found, join(bin, program));
  }
  return bin;
}

export interface RunnerPlan {
  /** Laid over a config with the executor `script`, and the project `shop` in the runner's `root`. */
  config?: Record<string, unknown>;
  variables?: Variables;
  flags?: string[];
  overHttp?: boolean;
  org?: string;
  /** By default, the bare role `runner`. */
  roles?: HeldRole[];
}

/** `synod runner`, with a home folder of its own. */
export class TestRunner {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'synod-runner-')));
  /** Its one allowed folder. */
  readonly root = join(this.home, 'work');
  readonly configFile = join(this.home, 'runner.yaml');
  readonly process: ServerProcess;

  constructor(
    { config, variables, flags = [] }: RunnerPlan,
    readonly access: Variables,
  ) {
    mkdirSync(join(this.root, 'shop'), { recursive: true });
    const defaults = {
      name: 'test-runner',
      allowed_workspaces: ['work'],
      projects: { shop: { workspace: 'work/shop' } },
      executors: { script: scriptExecutor },
      ...(process.platform !== 'linux' && { sandbox: 'off' }),
    };
    writeFileSync(this.configFile, JSON.stringify({ ...defaults, ...config }));
    this.process = new ServerProcess({
      args: ['runner', '--config', this.configFile, ...flags],
      variables: { HOME: this.home, PATH: pathWithoutAgents(this.home), ...access, ...variables },
      logFile: join(this.home, 'runner.log'),
      portless: true,
    });
  }

  /** A new allowed folder with these files. */
  workspace(files: Record<string, string> = {}): string {
    const folder = mkdtempSync(join(this.root, 'w-'));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    return folder;
  }

  async remove(): Promise<void> {
    await this.process.end();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }
}
