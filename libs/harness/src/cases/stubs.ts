import {
  failure,
  isJsonObject,
  type Json,
  jsonObject,
  jsonValue,
  nearest,
  submitProposal,
  watchEvent,
  workspaceFailureCode,
} from '@synod/contracts';
import { z } from 'zod';
import { name, seconds } from '../fields.ts';
import { type Finding, formatPath, type Path, quote, suggest } from '../finding.ts';
import type { Harness, HarnessNode, NodeOf, NodeType } from '../model.ts';
import { checkSettings, checkValue } from '../validation/settings.ts';

const text = z.string().min(1);
const tally = z.number().int().min(0);
const never = z.literal(true).optional();
const usage = z
  .object({ tokens: tally, cost_usd: z.number().min(0).max(1e9), model_calls: tally })
  .partial()
  .optional();

const timed = {
  after_sec: z.union([z.literal(0), seconds], { error: 'must be a number of seconds' }).optional(),
};
const failing = { ...timed, fail: text.optional(), code: failure.shape.code.optional() };
const work = {
  ...failing,
  code: workspaceFailureCode.optional(),
  retryable: z.boolean().optional(),
  expire: never,
  usage,
};
const coding = { ...work, changed_files: z.array(text).max(1000).optional() };
const deciding = {
  ...timed,
  decision: z.enum(['approve', 'reject']).optional(),
  comment: z.string().optional(),
  decided_by: name.optional(),
};

const { title, summary, body, confidence } = submitProposal.input.shape;
const proposal = z.union([summary, z.strictObject({ title, summary, body, confidence })], {
  error: 'must be a summary, or a map with a summary and any of title, body and confidence',
});
const ballot = z.union([text, z.array(text)], { error: 'must be a proposal, or a list of them' });

const check = z.strictObject({
  name: text,
  state: z.enum(['pending', 'passed', 'failed', 'skipped']).optional(),
  summary: z.string().optional(),
  url: z.string().nullish(),
});
const comment = z.strictObject({
  body: z.string(),
  author: z.string().optional(),
  path: z.string().nullish(),
  line: tally.nullish(),
});

function outputOf<Shape extends z.ZodRawShape>(shape: Shape) {
  return { output: z.object(shape).partial().optional() };
}

const agent = z.object({ output: jsonObject.optional(), ...coding });

/** What may stand in for the outside world, for each type of node. Null for a type that waits for nothing. */
const shapes = {
  agent_task: agent,
  review: agent,
  parallel_group: agent,
  command: z.object({
    ...outputOf({ exit_code: z.number().int(), passed: z.boolean(), output_tail: z.string() }),
    ...coding,
  }),
  debate: z.object({ proposals: z.array(proposal).optional(), ...work }),
  vote: z.object({ winner: text.optional(), votes: z.array(ballot).optional(), ...work }),
  judge: z.object({ winner: text.optional(), rationale: text.optional(), ...work }),
  human_gate: z.object({ ...deciding, option: name.optional(), expire: never }),
  create_flow_nodes: z.object({ ...deciding, fail: failing.fail }),
  wait: z.object({ ...outputOf({ payload: jsonObject, sent_by: name }), ...timed, expire: never }),
  child_run: z.object({ output: jsonValue.optional(), steps: jsonObject.optional(), ...failing, usage }),
  http: z.object({
    ...outputOf({ status: z.number().int().min(200).max(599), body: jsonValue }),
    ...timed,
    fail: failing.fail,
  }),
  list_repositories: z.object({ ...outputOf({ repositories: z.array(text) }), ...failing }),
  pull_request: z.object({ ...outputOf({ number: tally.min(1), url: text }), ...failing }),
  watch_pull_request: z.object({
    output: z
      .object({ event: watchEvent, checks: z.array(check).optional(), comments: z.array(comment).optional() })
      .optional(),
    ...failing,
    expire: never,
  }),
  condition: null,
  loop: null,
  transform: null,
  end: null,
} satisfies Record<NodeType, z.ZodObject | null>;

export type StubbedType = { [Type in NodeType]: (typeof shapes)[Type] extends null ? never : Type }[NodeType];

/** A stub that has passed `checkStubs`, with its place in the case file. */
export type StubOf<Type extends StubbedType> = z.infer<(typeof shapes)[Type]> & { path: Path };

/** The `steps` of a case, or of a stub that runs a child. */
export interface Stubs {
  steps: Record<string, Json>;
  path: Path;
}

/** The keys that say what a step answers, of which `fail` and `expire` allow none beside them. */
const ANSWERS = ['output', 'steps', 'proposals', 'winner', 'votes', 'decision', 'changed_files'];
/** A stub of these types must say something, since no answer is the obvious one. */
const REQUIRED: Partial<Record<NodeType, string[]>> = {
  debate: ['proposals'],
  vote: ['winner', 'votes'],
  human_gate: ['decision'],
  create_flow_nodes: ['decision'],
  watch_pull_request: ['output'],
};
const RIVALS = [
  ['fail', 'expire'],
  ['output', 'steps'],
  ['usage', 'steps'],
  ['after_sec', 'steps'],
  ['winner', 'votes'],
  ...ANSWERS.flatMap((answer) => [
    [answer, 'fail'],
    [answer, 'expire'],
  ]),
];

const EXAMPLES: Partial<Record<NodeType, string>> = {
  command: '{ output: { exit_code: 0 } }',
  debate: '{ proposals: [one, other] }',
  vote: '{ winner: one }',
  judge: '{ winner: one }',
  human_gate: '{ decision: approve }',
  create_flow_nodes: '{ decision: approve }',
  wait: '{ output: { payload: {} } }',
  http: '{ output: { status: 200, body: {} } }',
  list_repositories: '{ output: { repositories: [acme/shop] } }',
  pull_request: '{ output: { number: 1 } }',
  watch_pull_request: '{ output: { event: merged } }',
};

function exampleStubFor({ key, type }: HarnessNode): string {
  return `${key}: ${EXAMPLES[type] ?? '{ output: {} }'}`;
}

/** Whether a list of its stubs goes element by element. */
function hasElements(node: HarnessNode): boolean {
  return 'for_each' in node && node.for_each !== undefined;
}

/** The key of the harness that a node starts, without any version. */
export function childKeyOf({ harness }: NodeOf<'child_run'>): string {
  return harness.replace(/@.*/, '');
}

function shapeOf(node: HarnessNode): z.ZodObject | null {
  const isIdle = node.type === 'wait' ? !node.signal : node.type === 'parallel_group' && !node.for_each;
  return isIdle ? null : shapes[node.type];
}

function canExpire(node: HarnessNode): boolean {
  const settings: object = (node.type === 'parallel_group' && node.for_each) || node;
  return Object.entries(settings).some(
    ([setting, value]) => /^(timeout|deadline|duration)_sec$/.test(setting) && value !== undefined,
  );
}

export function invalidStub(path: Path, message: string, hint: string): Finding {
  return { code: 'case.stub_invalid', path, message, hint };
}

/** What is wrong with stubs before any run. `children` holds the harnesses that a case may really run, by key. */
export function checkStubs(
  { steps, path }: Stubs,
  harness: Harness,
  children: ReadonlyMap<string, Harness>,
): Finding[] {
  return Object.entries(steps).flatMap(([key, written]) => {
    const at = [...path, key];
    const node = harness.nodes.get(key);
    if (!node) {
      const stubbed = [...harness.nodes.values()].filter(shapeOf).map((other) => other.key);
      return invalidStub(at, `${harness.key} has no node ${quote(key)}.`, suggest(key, stubbed));
    }
    const shape = shapeOf(node);
    if (!shape) {
      const message = `The ${node.type} ${quote(key)} waits for nobody, so it takes no stub.`;
      return invalidStub(at, message, 'Remove it. The step runs as it would on a server.');
    }
    const checkLists = (value: Json, place: Path, depth: number): Finding[] =>
      Array.isArray(value) && depth > 0
        ? value.flatMap((entry, index) => checkLists(entry, [...place, index], depth - 1))
        : checkStub(value, place, shape, node, children);
    const isByPassAndElement = hasElements(node) && Array.isArray(written) && Array.isArray(written[0]);
    if (!isByPassAndElement) return checkLists(written, at, 1);
    return written.flatMap((pass, index) =>
      Array.isArray(pass)
        ? checkLists(pass, [...at, index], 1)
        : checkValue(z.array(jsonValue), pass, [...at, index]),
    );
  });
}

function checkStub(
  stub: Json,
  path: Path,
  shape: z.ZodObject,
  node: HarnessNode,
  children: ReadonlyMap<string, Harness>,
): Finding[] {
  const example = `Write it as ${exampleStubFor(node)}.`;
  if (!isJsonObject(stub)) return [invalidStub(path, `${formatPath(path)} must be a map.`, example)];
  const malformed = checkSettings(shape, stub, path);
  if (malformed.length > 0) {
    // With none of a stub's keys, it is most likely the answer itself.
    const isBare = Object.keys(stub).every(
      (key) => !nearest(key, Object.keys(shape.shape)) && !(key in shape.shape),
    );
    const hint = EXAMPLES[node.type]
      ? example
      : `Put the answer under output, as in ${node.key}: { output: { ${Object.keys(stub)[0]}: … } }.`;
    return malformed.map((finding) => ({ ...finding, code: 'case.stub_invalid', ...(isBare && { hint }) }));
  }

  const has = (key: string): boolean => Object.hasOwn(stub, key);
  const [one, other] = RIVALS.find((pair) => pair.every(has)) ?? [];
  if (other)
    return [invalidStub([...path, other], `A stub cannot have both ${one} and ${other}.`, 'Keep one.')];
  const stray = ['code', 'retryable'].find((key) => has(key) && !has('fail'));
  if (stray) return [invalidStub([...path, stray], `${stray} has no effect without fail.`, 'Add fail.')];
  const required = REQUIRED[node.type];
  if (required && ![...required, 'fail', 'expire'].some(has))
    return [invalidStub(path, `The stub of ${quote(node.key)} has no ${required.join(' or ')}.`, example)];
  if (has('expire') && !canExpire(node)) {
    const hint =
      'Give the node a timeout_sec. For an answer that comes too late for another step, use after_sec.';
    return [
      invalidStub([...path, 'expire'], `${quote(node.key)} has no time limit, so it never expires.`, hint),
    ];
  }
  return checkAgainstNode({ ...stub, path }, node, children);
}

function checkAgainstNode(
  stub: { path: Path },
  node: HarnessNode,
  children: ReadonlyMap<string, Harness>,
): Finding[] {
  const wrong = (keys: Path, message: string, hint: string): Finding[] => [
    invalidStub([...stub.path, ...keys], message, hint),
  ];
  switch (node.type) {
    case 'command': {
      const { exit_code, passed } = (stub as StubOf<'command'>).output ?? {};
      if (exit_code === undefined || passed === undefined || passed === (exit_code === 0)) return [];
      return wrong(
        ['output', 'passed'],
        'A command has passed exactly when its exit_code is 0.',
        'Keep one.',
      );
    }
    case 'vote': {
      const { votes = [] } = stub as StubOf<'vote'>;
      if (votes.length <= node.seats) return [];
      const message = `There are ${votes.length} votes, and ${quote(node.key)} seats only ${node.seats}.`;
      return wrong(['votes'], message, "Give one for each seat. A seat's ranking is a list of its own.");
    }
    case 'watch_pull_request': {
      const event = (stub as StubOf<'watch_pull_request'>).output?.event;
      const awaited = [...node.until, 'merged', 'closed'];
      if (!event || awaited.includes(event)) return [];
      return wrong(
        ['output', 'event'],
        `${quote(node.key)} does not wait for ${event}.`,
        suggest(event, awaited),
      );
    }
    case 'child_run': {
      const { steps } = stub as StubOf<'child_run'>;
      if (!steps) return [];
      const child = children.get(childKeyOf(node));
      if (child) return checkStubs({ steps, path: [...stub.path, 'steps'] }, child, children);
      const hint = "List its file under harnesses, or give the child's output in place of steps.";
      return wrong(['steps'], `No file under harnesses has the key ${quote(childKeyOf(node))}.`, hint);
    }
    default:
      return [];
  }
}

/** The stub for one pass of a node and one element of its list, both from 0, or else why there is none. */
export function findStub<Type extends StubbedType>(
  { steps, path: start }: Stubs,
  node: HarnessNode,
  pass: number,
  element: number,
): StubOf<Type> | Finding {
  const missing = (path: Path, message: string, hint: string): Finding => ({
    code: 'case.stub_missing',
    path,
    message,
    hint,
  });
  if (!Object.hasOwn(steps, node.key)) {
    const message = `The run reached the ${node.type} ${quote(node.key)}, which has no stub.`;
    return missing(start, message, `Add one under steps, such as ${exampleStubFor(node)}.`);
  }
  let [value, path] = [steps[node.key], [...start, node.key]];
  while (Array.isArray(value)) {
    const isByElement = hasElements(node) && !Array.isArray(value[0]);
    const [noun, index] = isByElement ? ['element', element] : ['pass', pass];
    if (index >= value.length) {
      const message = `The run reached ${noun} ${index + 1} of ${quote(node.key)}, and its list has stubs for ${value.length}.`;
      return missing(
        path,
        message,
        `Add one to the list, or give one stub for every ${noun}, without a list.`,
      );
    }
    [value, path] = [value[index], [...path, index]];
  }
  return { ...(value as object), path } as StubOf<Type>;
}
