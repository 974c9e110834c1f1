import { createHash, timingSafeEqual } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { internalError, isRefusal, Refusal, unavailable } from '@synod/contracts';
import type { Logger } from '@synod/telemetry';
import { type Host, refuse } from '../host/host.ts';
import { sendJson } from '../host/http-port.ts';
import { type LocalService, pathOf, readServerFile, type ServerFile } from './client.ts';
import { type DataFolder, randomSecret } from './data-folder.ts';

function sameText(a: string, b: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(a), digest(b));
}

/** A running `synod dev` holds its folder's lock, so it acts on behalf of whoever can read the folder. */
export class LocalRoutes {
  private readonly file: ServerFile;
  private isStopping = false;

  constructor(
    private readonly folder: DataFolder,
    url: string,
  ) {
    this.file = { url, pid: process.pid, secret: randomSecret() };
  }

  async open(host: Host, log: Logger, service: Omit<LocalService, 'identify'>): Promise<void> {
    const answers = { ...service, identify: async () => ({ pid: this.file.pid }) };
    for (const [name, answer] of Object.entries<(request: never) => Promise<object>>(answers)) {
      host.routes.set(pathOf(name), async (request, response) => {
        try {
          if (
            request.method !== 'POST' ||
            !sameText(request.headers.authorization ?? '', `Bearer ${this.file.secret}`)
          ) {
            throw new Refusal('auth.required', 'This route is private.', 'Use the synod command.');
          }
          if (this.isStopping && name !== 'stop') throw unavailable('This server is stopping.');
          sendJson(response, 200, await answer((await json(request)) as never));
        } catch (error) {
          if (!isRefusal(error))
            log.error({ err: error, route: name }, 'A local request failed unexpectedly');
          refuse(response, isRefusal(error) ? error : internalError());
        }
      });
    }
    await this.folder.write('server.json', JSON.stringify(this.file));
  }

  /** The file goes last, which tells `synod stop` that the folder is free. A successor may have its own there by then. */
  async closeAfter(drain: () => Promise<void>): Promise<void> {
    this.isStopping = true;
    await drain();
    if ((await readServerFile(this.folder))?.secret === this.file.secret)
      await this.folder.remove('server.json');
  }
}
