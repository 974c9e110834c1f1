import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { abridged, isJsonObject, type Json, jsonLine, limits, nestsDeeperThan } from '@synod/contracts';
import { jsonOf, object } from '../executors/fields.ts';
import { type Child, LineSplitter, type Redactor } from '../process/index.ts';

/** In characters. A frame may hold an image, or a file both before and after an edit. */
const LONGEST_FRAME = 32 * 1024 * 1024;

/** The SDK logs an error for an update of a kind that it does not know, and agents do send such. */
const KNOWN_UPDATES = new Set<Json | undefined>([
  ...['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'tool_call_update', 'plan'],
  ...['available_commands_update', 'session_info_update', 'usage_update'],
  ...['current_mode_update', 'config_option_update'],
]);

export class MalformedFrame extends Error {
  override readonly name = 'MalformedFrame';
}

function parseFrame(line: string | null, redactor: Redactor): AnyMessage | undefined {
  if (line === null) throw new MalformedFrame(`a line of more than ${LONGEST_FRAME} characters`);
  if (line.trim() === '') return undefined;
  const frame = jsonOf(line);
  const isMessage = isJsonObject(frame) && frame.jsonrpc === '2.0' && ('method' in frame || 'id' in frame);
  if (!isMessage) throw new MalformedFrame(abridged(redactor.text(line)));
  if (nestsDeeperThan(frame, limits.nesting_levels.max)) {
    throw new MalformedFrame(`a message that nests more than ${limits.nesting_levels.max} levels deep`);
  }
  const { sessionUpdate } = object(object(frame.params).update);
  if (frame.method === 'session/update' && !KNOWN_UPDATES.has(sessionUpdate)) return undefined;
  return redactor.json(frame) as AnyMessage;
}

async function* readFrames(
  { stdout }: Child,
  redactor: Redactor,
  awaited: Set<unknown>,
): AsyncGenerator<AnyMessage> {
  const lines = new LineSplitter(LONGEST_FRAME);
  // What is left without a line break was cut off by the agent's death, which is the fault to report.
  for await (const piece of stdout.setEncoding('utf8')) {
    for (const line of lines.push(piece)) {
      const frame = parseFrame(line, redactor);
      // The SDK also logs an error for an answer to nothing that was asked.
      if (frame && ('method' in frame || awaited.delete(frame.id))) yield frame;
    }
  }
}

/**
 * A child's stdio as ACP messages, with secrets taken out of all that comes in. Unlike the SDK's own stream,
 * it fails at a malformed frame: that may have been an answer, for which the caller would wait for ever.
 */
export function framesOf(child: Child, redactor: Redactor): Stream {
  const awaited = new Set<unknown>();
  const frames = readFrames(child, redactor, awaited);
  return {
    readable: new ReadableStream(
      {
        async pull(controller) {
          const { done, value } = await frames.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
        cancel: () => void child.stdout.destroy(),
      },
      // A stream that fails drops what it has queued.
      { highWaterMark: 0 },
    ),
    writable: new WritableStream({
      write(frame) {
        if ('method' in frame && 'id' in frame) awaited.add(frame.id);
        child.stdin.write(`${jsonLine(frame)}\n`);
      },
    }),
  };
}
