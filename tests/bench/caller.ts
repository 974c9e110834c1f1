import { type Arguments, type Operation, type Output, Refusal, underscored } from '@synod/contracts';
import { Poster } from './poster.ts';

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
  private readonly poster = new Poster();
  readonly url: URL;
  private lastId = 0;

  constructor(
    gatewayUrl: string,
    readonly token: string,
  ) {
    this.url = new URL('/mcp', gatewayUrl);
  }

  async call<Op extends Operation>(op: Op, args: Arguments<Op>): Promise<Output<Op>> {
    const name = underscored(op.name);
    const params = { name, arguments: args, _meta: META };
    const text = await this.poster.post(
      this.url,
      JSON.stringify({ jsonrpc: '2.0', id: ++this.lastId, method: 'tools/call', params }),
      {
        authorization: `Bearer ${this.token}`,
        accept: 'application/json, text/event-stream',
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
    this.poster.close();
  }
}
