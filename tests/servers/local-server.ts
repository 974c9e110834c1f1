import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  statfsSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 60_000;

/** Its input closes when the process that started it dies, even by SIGKILL, and it then ends the server. */
const WATCHDOG = `
  const [pid, dir] = process.argv.slice(1);
  process.stdin.resume().on('close', () => {
    try { process.kill(Number(pid), 'SIGKILL'); } catch {}
    require('node:fs').rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });`;

const MEMORY = '/dev/shm';
const ROOM_BYTES = 4 * 1024 ** 3;

/**
 * MongoDB flushes several times for each new index, and waits for whatever else is being written to that disk. No test
 * cuts the power, so tests keep servers' data in memory where there is room. The benchmark keeps to the disk.
 */
function dataRoot(): string {
  if (!process.env.VITEST || !existsSync(MEMORY)) return tmpdir();
  const { bavail, bsize } = statfsSync(MEMORY);
  return bavail * bsize > ROOM_BYTES ? MEMORY : tmpdir();
}

export interface ServerPlan {
  binary: string;
  url: string;
  args(dataDir: string): string[];
  /** Added to this process's environment. */
  env?: Record<string, string>;
  /** What the server logs once it listens. */
  listening: string;
  /** Resolves once a listening server is fit for use. */
  prepare?(): Promise<void>;
}

/** A server on loopback with a folder of its own. It keeps its port and its data across restarts. */
export class LocalServer {
  readonly url: string;
  private readonly dir = mkdtempSync(join(dataRoot(), 'synod-server-'));
  private readonly dataDir = join(this.dir, 'data');
  private readonly logFile = join(this.dir, 'log');
  private child: ChildProcess | undefined;

  private constructor(private readonly plan: ServerPlan) {
    this.url = plan.url;
  }

  static async launch(plan: ServerPlan): Promise<LocalServer> {
    const server = new LocalServer(plan);
    try {
      await server.start();
      return server;
    } catch (error) {
      await server.stop();
      throw error;
    }
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Does nothing to a server that is running. */
  async start(): Promise<void> {
    if (this.child) return;
    mkdirSync(this.dataDir, { recursive: true });
    const log = openSync(this.logFile, 'w');
    const child = spawn(this.plan.binary, this.plan.args(this.dataDir), {
      stdio: ['ignore', log, log],
      env: { ...process.env, ...this.plan.env },
      // Linux shares the CPU between sessions first, so in one of its own it does not queue behind every test.
      detached: true,
    });
    closeSync(log);
    await once(child, 'spawn');
    this.guard(child);
    await this.untilListening();
    await this.plan.prepare?.();
  }

  /** A crash: SIGKILL. */
  async kill(): Promise<void> {
    if (!this.child) return;
    const exited = once(this.child, 'exit');
    this.child.kill('SIGKILL');
    await exited;
  }

  /** A crash that takes the disk with it. */
  async erase(): Promise<void> {
    await this.kill();
    rmSync(this.dataDir, { recursive: true, force: true });
  }

  async restart({ erase = false }: { erase?: boolean } = {}): Promise<void> {
    await (erase ? this.erase() : this.kill());
    await this.start();
  }

  /** The server keeps its connections and answers nothing, as behind a cut cable. */
  freeze(): void {
    this.child?.kill('SIGSTOP');
  }

  thaw(): void {
    this.child?.kill('SIGCONT');
  }

  /** NATS then takes no new clients, and tells those that it has to leave. */
  enterLameDuckMode(): void {
    this.child?.kill('SIGUSR2');
  }

  /** Ends the server and deletes its data. */
  async stop(): Promise<void> {
    await this.kill();
    rmSync(this.dir, { recursive: true, force: true });
  }

  private guard(child: ChildProcess): void {
    // Detached, so that a signal to the whole process group leaves it to clean up.
    const watchdog = spawn(process.execPath, ['-e', WATCHDOG, String(child.pid), this.dir], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
      env: {},
    });
    this.child = child;
    child.once('exit', () => {
      this.child = undefined;
      watchdog.kill('SIGKILL');
    });
  }

  private async untilListening(): Promise<void> {
    for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(25)) {
      const log = readFileSync(this.logFile, 'utf8');
      if (!this.child || Date.now() > deadline) {
        throw new Error(`${this.plan.binary} did not start. Its log ends:\n${log.slice(-2000)}`);
      }
      if (log.includes(this.plan.listening)) return;
    }
  }
}

/** A port is free only until its server has started, so none is given out twice. */
const givenPorts = new Set<number>();

/** Below the range of outgoing connections, so that none takes the port while its server restarts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (givenPorts.has(port)) continue;
    givenPorts.add(port);
    const probe = createServer().listen(port, '127.0.0.1');
    try {
      await once(probe, 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}
