import { Agent, type OutgoingHttpHeaders, request } from 'node:http';

/** Posts JSON over kept-alive connections, for much less CPU than `fetch` takes. */
export class Poster {
  private readonly agent = new Agent({ keepAlive: true, maxFreeSockets: 16_384 });
  private closed = false;

  /** Resolves to the answer's body, whatever its status. */
  post({ hostname, port, pathname: path }: URL, body: string, more?: OutgoingHttpHeaders): Promise<string> {
    if (this.closed) return Promise.reject(new Error('The connections are closed.'));
    const headers = { 'content-type': 'application/json', ...more };
    return new Promise((resolve, reject) => {
      request({ hostname, port, path, method: 'POST', agent: this.agent, headers }, (response) => {
        let text = '';
        response.setEncoding('utf8').on('data', (chunk: string) => {
          text += chunk;
        });
        response.on('end', () => resolve(text)).on('error', reject);
      })
        .on('error', reject)
        .end(body);
    });
  }

  /** Requests in flight fail, and so do later ones. */
  close(): void {
    this.closed = true;
    this.agent.destroy();
  }
}
