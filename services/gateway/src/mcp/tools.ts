import type { Tool } from '@modelcontextprotocol/server';
import {
  abridged,
  applyHarness,
  type Caller,
  ESSENTIALS,
  essentials,
  findOperation,
  inputSchemaOf,
  listableToolsets,
  mayCall,
  type Operation,
  operations,
  outputSchemaOf,
  Refusal,
  toolsets,
  toolsetsOnRequest,
  typesOf,
  underscored,
} from '@synod/contracts';
import { jsonOf } from '@synod/eventing';
import type { Answer } from '../dispatcher.ts';
import { readAnswer } from './long-answers.ts';

const spellings = ['underscores', 'dots'] as const;
export type Spelling = (typeof spellings)[number];

/** What a client's URL asks of the tool list. It does not narrow what may be called. */
export interface Listing {
  spelling: Spelling;
  toolsets: readonly string[];
}

const USUAL: Listing = {
  spelling: 'underscores',
  toolsets: toolsets.filter((one) => !toolsetsOnRequest.includes(one)),
};

export function listingOf(query: string): Listing {
  if (query === '') return USUAL;
  const parameters = new URLSearchParams(query);
  const named = parameters.getAll('toolsets').flatMap((list) => list.split(/[,\s]+/).filter(Boolean));
  return {
    spelling: oneOf(spellings, 'names', parameters.get('names') || USUAL.spelling),
    toolsets:
      named.length > 0 ? named.map((name) => oneOf(listableToolsets, 'toolsets', name)) : USUAL.toolsets,
  };
}

function oneOf<Value extends string>(values: readonly Value[], parameter: string, written: string): Value {
  const value = values.find((known) => known === written.toLowerCase());
  if (value) return value;
  throw new Refusal(
    'input.invalid',
    `The URL's ${parameter} has the unknown value "${abridged(written)}".`,
    `Choose from ${values.join(', ')}.`,
  );
}

/** Names the operations in a text as they are listed, since a model can call only what it sees. */
export function spelt(text: string, spelling: Spelling): string {
  if (spelling === 'dots') return text;
  return text.replace(/\b[a-z_]+\.[a-z_]+\b/g, (word) =>
    findOperation(word) || word === readAnswer.name ? underscored(word) : word,
  );
}

/** The most that Claude Code lets a tool ask for. Without it, a result over 50,000 characters goes to a file. */
const MAY_BE_LONG = { 'anthropic/maxResultSizeChars': 500_000 };

/** The tools that describe the parts of a harness are not among the essentials, so an example stands in for them. */
const EXAMPLE_HARNESS =
  '{key: review, roles: {writer: {instructions: Be brief.}}, nodes: {draft: {type: agent_task, role: writer, config: {prompt: "Write on {{ input.topic }}"}}, ok: {type: human_gate}, done: {type: end}}, edges: [{from: draft, to: ok}, {from: ok, to: done}]}';

type Spelt = Record<Spelling, Tool>;

/** Every tool in both spellings. It is built when it is first listed, so that a start does not wait for it. */
export class ToolTable {
  private entries?: { op: Operation; whole?: Spelt; essential?: Spelt }[];

  list(caller: Pick<Caller, 'roles'>, { toolsets, spelling }: Listing): Tool[] {
    this.entries ??= [
      ...operations.map((op) => {
        const tool = toolOf(op);
        const unlisted = essentials.get(op);
        return { op, whole: bothSpellings(tool), essential: unlisted && bothSpellings(lean(tool, unlisted)) };
      }),
      { op: readAnswer, essential: bothSpellings(toolOf(readAnswer)) },
    ];
    return this.entries.flatMap(({ op, whole, essential }) => {
      const tool = (toolsets.includes(op.toolset) && whole) || (toolsets.includes(ESSENTIALS) && essential);
      return tool && mayCall(caller, op) ? [tool[spelling]] : [];
    });
  }
}

function bothSpellings(dots: Tool): Spelt {
  return { dots, underscores: JSON.parse(spelt(JSON.stringify(dots), 'underscores')) };
}

function toolOf(op: Operation): Tool {
  const outputSchema = outputSchemaOf(op);
  const types = Object.values(outputSchema.properties).flatMap(typesOf);
  const mayBeLong = op.readOnly || types.includes('array') || types.includes('object');
  return {
    name: op.name,
    description: op.description,
    inputSchema: inputSchemaOf(op),
    outputSchema,
    annotations: { readOnlyHint: op.readOnly === true },
    ...(mayBeLong && { _meta: MAY_BE_LONG }),
  };
}

/** A tool as the essentials list it. */
function lean(tool: Tool, unlisted: readonly string[]): Tool {
  const listed = Object.entries(tool.inputSchema.properties ?? {}).filter(
    ([name]) => !unlisted.includes(name),
  );
  const properties = Object.fromEntries(listed);
  if (tool.name === applyHarness.name) {
    const description = `A harness as YAML or JSON, such as ${EXAMPLE_HARNESS}. A refusal lists each mistake, with the choices.`;
    properties.document = { type: 'string', description };
  }
  // Every name and id has the same bounds on its length, which no model comes near.
  const text = JSON.stringify({ ...tool.inputSchema, properties }).replaceAll(
    ',"minLength":1,"maxLength":256',
    '',
  );
  return { ...tool, inputSchema: JSON.parse(text) };
}

type ToolResult = {
  content: [{ type: 'text'; text: string }];
  structuredContent?: Record<string, unknown>;
  isError?: true;
};

/** A refusal has no structured content, as clients would check that against the output schema. */
export function toolResult(answer: Answer): ToolResult {
  if ('refusal' in answer) {
    return { content: [{ type: 'text', text: JSON.stringify({ error: answer.refusal }) }], isError: true };
  }
  const text = jsonOf(answer.result).toString();
  return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
}

/**
 * The JSON-RPC response with an answer's `toolResult`, to which `more` adds fields. The text of a result is the JSON of
 * its structured content, which is encoded only once.
 */
export function responseOf(id: string | number, answer: Answer, more?: object): Buffer {
  if ('refusal' in answer)
    return Buffer.from(JSON.stringify({ jsonrpc: '2.0', id, result: { ...toolResult(answer), ...more } }));
  const start = JSON.stringify({ jsonrpc: '2.0', id, result: { ...more, structuredContent: 0 } });
  const json = jsonOf(answer.result);
  // Quoting changes only ASCII, so it can be done on the bytes, where it takes half the time.
  const rest = `,"content":[{"type":"text","text":${JSON.stringify(json.toString('latin1'))}}]}}`;
  return Buffer.concat([Buffer.from(start.slice(0, -'0}}'.length)), json, Buffer.from(rest, 'latin1')]);
}
