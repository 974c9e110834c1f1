import { type Dialect, type ModelRequest, type Reply, TOKENS_PER_REPLY } from './turns.ts';

const { input, cached, output } = TOKENS_PER_REPLY;
const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: output };
const errorTypes: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
};

function blockOf(reply: Reply, id: string): object {
  return 'text' in reply
    ? { type: 'text', text: reply.text }
    : { type: 'tool_use', id: `toolu_${id}`, name: reply.tool, input: reply.input };
}

function stopReason(reply: Reply): string {
  return 'text' in reply ? 'end_turn' : 'tool_use';
}

function emptyMessage(id: string, { model }: ModelRequest): object {
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [],
    stop_reason: null,
    // The output is counted when the message ends.
    usage: { ...usage, output_tokens: 1 },
  };
}

/** The Messages API, for Claude Code and opencode. */
export const anthropic: Dialect = {
  serves: (path) => path.endsWith('/messages'),

  read: (_path, body) => ({
    model: body.model,
    conversation: JSON.stringify(body.messages),
    tools: (body.tools ?? []).map(({ name }: { name: string }) => name),
    body,
  }),

  // After a session's turn, Claude Code asks what the user might type next.
  isSideCall: ({ conversation }) => conversation.includes('Reply with ONLY the suggestion'),

  replyFor(action, { tools }) {
    const isOpencode = tools.includes('glob');
    if ('shell' in action) {
      return { tool: isOpencode ? 'bash' : 'Bash', input: { command: action.shell, description: 'Run it' } };
    }
    if ('write' in action) {
      return isOpencode
        ? { tool: 'write', input: { filePath: action.write, content: action.content } }
        : { tool: 'Write', input: { file_path: action.write, content: action.content } };
    }
    return tools.includes('StructuredOutput')
      ? { tool: 'StructuredOutput', input: action.json as object }
      : { text: JSON.stringify(action.json) };
  },

  events(reply, id, request) {
    const [empty, delta] =
      'text' in reply
        ? [{ text: '' }, { type: 'text_delta', text: reply.text }]
        : [
            { ...reply, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
          ];
    return [
      { type: 'message_start', message: emptyMessage(id, request) },
      { type: 'content_block_start', index: 0, content_block: blockOf(empty, id) },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: stopReason(reply) }, usage },
      { type: 'message_stop' },
    ];
  },

  whole: (reply, id, request) =>
    request.body.stream
      ? undefined
      : {
          ...emptyMessage(id, request),
          content: [blockOf(reply, id)],
          stop_reason: stopReason(reply),
          usage,
        },

  errorBody: ({ status, message }) => ({
    type: 'error',
    error: { type: errorTypes[status] ?? 'api_error', message },
  }),
};
