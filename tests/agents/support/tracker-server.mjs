// An MCP server on stdio with one tool, whose answer holds the variables that it was given.
import { createInterface } from 'node:readline';

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'tracker', version: '1' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'ticket', description: 'Reads the ticket.', inputSchema: { type: 'object' } }],
  }),
  'tools/call': () => ({
    content: [{ type: 'text', text: `Ticket of ${process.env.TEAM}, with ${process.env.TRACKER_TOKEN}.` }],
  }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const answer = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: 'Unknown.' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
