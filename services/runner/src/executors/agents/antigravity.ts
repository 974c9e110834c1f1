import { join } from 'node:path';
import { isJsonObject, type JsonObject } from '@synod/contracts';
import type { Agent, Fact } from '../agent.ts';
import type { Model } from '../executor.ts';
import { object, subjectOf, text, tokens } from '../fields.ts';
import { isPlainSchema } from '../output-schema.ts';

/** Its default is five minutes. The runner has a time limit of its own. */
const PRINT_TIMEOUT = '168h';

function readStep(step: JsonObject): Fact[] {
  const said = text(step.text_delta);
  if (step.step_type === 'agent_response') return said ? [{ type: 'said', text: said, piece: true }] : [];
  if (step.step_type !== 'tool' || step.state === 'ACTIVE') return [];
  const info = object(step.tool_info);
  const used: Fact = {
    type: 'used_tool',
    tool: text(step.tool_name) ?? 'tool',
    subject: subjectOf(info.parameters),
  };
  const message = text(object(info.error).message);
  return message ? [used, { type: 'trouble', message }] : [used];
}

function readResult(result: JsonObject): Fact[] {
  const reason = text(result.error) ?? text(object(result.error).message) ?? text(result.response);
  const ending: Fact =
    result.status === 'SUCCESS'
      ? { type: 'succeeded', answer: text(result.response), output: result.structured_output }
      : { type: 'failed', message: reason ?? `It ended as ${text(result.status) ?? 'unknown'}.` };
  const { usage } = result;
  if (!isJsonObject(usage)) return [ending];
  const counts = {
    input_tokens: tokens(usage.input_tokens, usage.cache_read_tokens),
    cached_input_tokens: tokens(usage.cache_read_tokens),
    output_tokens: tokens(usage.output_tokens),
  };
  return [{ type: 'counted', counts }, ending];
}

function readCatalogue(stdout: string): Model[] {
  return stdout.split('\n').flatMap((line) => {
    const [id, label] = line.trim().split('\t');
    return id && label ? { id, label } : [];
  });
}

/** Written from its documented output, and not verified against the real program. */
export const antigravity: Agent = {
  title: 'Antigravity',
  program: 'agy',
  install: "Install Google's Antigravity CLI",
  vendor: 'google',
  takesSchema: isPlainSchema,

  invoke({ prompt, mode, model, threadId, schema, scratch }) {
    const logFile = join(scratch, 'agy.log');
    return {
      args: [
        ...['--input-format', 'stream-json', '--output-format', 'stream-json'],
        ...['--log-file', logFile, '--print-timeout', PRINT_TIMEOUT],
        ...(mode === 'workspace-write' ? ['--dangerously-skip-permissions'] : []),
        ...(model ? ['--model', model] : []),
        ...(threadId ? ['--conversation', threadId] : []),
        ...(schema ? ['--json-schema', JSON.stringify(schema)] : []),
      ],
      input: `${JSON.stringify({ event: 'user', message: { content: prompt } })}\n`,
      logFile,
    };
  },

  read(event) {
    if (event.event === 'init') {
      return [
        { type: 'started', threadId: text(event.conversation_id), model: text(object(event.init).model) },
      ];
    }
    // An event's fields lie under the event's name.
    if (event.event === 'step_update') return readStep(object(event.step_update ?? event));
    return event.event === 'result' ? readResult(object(event.result ?? event)) : [];
  },

  keepsTo: [],
  aliases: [],
  catalogue: { args: ['models'], read: readCatalogue },
};
