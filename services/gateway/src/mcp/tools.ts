import type { Tool } from '@modelcontextprotocol/server';
import {
  abridged,
  type Caller,
  findOperation,
  inputSchemaOf,
  mayCall,
  type Operation,
  operations,
  outputSchemaOf,
  Refusal,
  toolsets,
  toolsetsOnRequest,
  underscored,
} from '@synod/contracts';
import type { Answer } from '../dispatcher.ts';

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
    toolsets: named.length > 0 ? named.map((name) => oneOf(toolsets, 'toolsets', name)) : USUAL.toolsets,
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
  return text.replace(/\b[a-z_]+\.[a-z_]+\b/g, (word) => (findOperation(word) ? underscored(word) : word));
}

/** Every tool in both spellings. It is built when it is first listed, so that a start does not wait for it. */
export class ToolTable {
  private entries?: ({ op: Operation } & Record<Spelling, Tool>)[];

  list(caller: Caller, listing: Listing): Tool[] {
    this.entries ??= operations.map((op) => {
      const dots = toolOf(op);
      return { op, dots, underscores: JSON.parse(spelt(JSON.stringify(dots), 'underscores')) as Tool };
    });
    return this.entries
      .filter(({ op }) => listing.toolsets.includes(op.toolset) && mayCall(caller, op))
      .map((entry) => entry[listing.spelling]);
  }
}

function toolOf(op: Operation): Tool {
  return {
    name: op.name,
    description: op.description,
    inputSchema: inputSchemaOf(op),
    outputSchema: outputSchemaOf(op),
    annotations: { readOnlyHint: op.readOnly === true },
  };
}

export type ToolResult = {
  content: [{ type: 'text'; text: string }];
  structuredContent?: Record<string, unknown>;
  isError?: true;
};

/** A refusal has no structured content, as clients would check that against the output schema. */
export function toolResult(answer: Answer): ToolResult {
  if ('refusal' in answer) {
    return { content: [{ type: 'text', text: JSON.stringify({ error: answer.refusal }) }], isError: true };
  }
  return {
    content: [{ type: 'text', text: JSON.stringify(answer.result) }],
    structuredContent: answer.result,
  };
}
