import { Agent, type OutgoingHttpHeaders, request } from 'node:http';
import { type Arguments, type Operation, type Output, Refusal, underscored } from '@synod/contracts';

const REVISION = '2026-07-28';
const META = {
  'io.modelcontextprotocol/protocolVersion': REVISION,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': { name: 'synod-bench', version: '1.0.0' },
};

/**
 * MCP `tools/call` over kept-alive connections, and nothing more. The load shares its cores with Synod,
 * and the official client would take a large part of them.
 */
export class Caller {
  private readonly agent = new Agent({ keepAlive: true, maxFreeSockets: 4096 });
  readonly url: URL;
  private lastId = 0;
  private closed = false;

  constructor(
    gatewayUrl: string,
    readonly token: string,
  ) {
    this.url = new URL('/mcp', gatewayUrl);
  }

  async call<Op extends Operation>(op: Op, args: Arguments<Op>): Promise<Output<Op>> {
    if (this.closed) throw new Error('The caller is closed.');
    const name = underscored(op.name);
    const params = { name, arguments: args, _meta: META };
    const text = await this.post(
      JSON.stringify({ jsonrpc: '2.0', id: ++this.lastId, method: 'tools/call', params }),
      {
        authorization: `Bearer ${this.token}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        'mcp-protocol-version': REVISION,
        'mcp-method': 'tools/call',
        'mcp-name': name,
      },
    );
    const { result } = JSON.parse(text);
    if (!result) throw new Error(`${name} answered ${text}`);
    if (result.isError) throw Refusal.from(JSON.parse(result.content[0].text).error);
    return result.structuredContent;
  }

  /** Calls in flight fail, and so do later ones. */
  close(): void {
    this.closed = true;
    this.agent.destroy();
  }

  private post(body: string, headers: OutgoingHttpHeaders): Promise<string> {
    const { hostname, port, pathname: path } = this.url;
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
}
