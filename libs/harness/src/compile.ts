import type { JsonObject } from '@synod/contracts';
import { normalise } from './document/normal-form.ts';
import type {
  HarnessDocument,
  NodeDocument,
  PoliciesDocument,
  RoleDocument,
  ToolsPolicyDocument,
} from './document/shape.ts';
import { compileExpression } from './expression/expression.ts';
import { compileTemplate } from './expression/template.ts';
import { isWarning, quote } from './finding.ts';
import type { Graph } from './graph/graph.ts';
import { linkNodes } from './graph/links.ts';
import { checkGraph } from './graph/rules.ts';
import type {
  Edge,
  Harness,
  HarnessNode,
  HarnessRole,
  Loop,
  NodeBehaviour,
  Policies,
  ToolsPolicy,
} from './model.ts';
import { isNodeType, nodeTypes } from './nodes/node-types.ts';
import { compileSchema } from './schema/schema.ts';

/** What the nodes of one document share while they compile. */
interface Surroundings {
  graph: Graph;
  keys: ReadonlySet<string>;
  roles: ReadonlyMap<string, { role: HarnessRole; seats: number }>;
}

function invalid(reason: string): never {
  throw new Error(`The harness is not valid. ${reason}`);
}

function compileTools({ allow, deny = [], require_approval = [] }: ToolsPolicyDocument): ToolsPolicy {
  return { allow, deny, require_approval };
}

function compilePolicies({ retry, context, budget = {}, tools, models }: PoliciesDocument): Policies {
  return {
    retry: { max_attempts: 3, backoff_sec: 0, ...retry },
    context: { sections: ['run_input', 'role', 'predecessors'], exclude: [], ...context },
    budget,
    tools: tools && compileTools(tools),
    models,
  };
}

function compileRole(key: string, role: RoleDocument): HarnessRole {
  return {
    key,
    instructions: role.instructions,
    output_schema: role.output_schema && compileSchema(role.output_schema),
    capabilities: role.capabilities ?? [],
    distinct_by: role.distinct_by ?? 'agent',
    reserve: role.reserve,
    tools: role.tools && compileTools(role.tools),
    executor: role.executor && { mode: 'read-only', ...role.executor },
  };
}

function compileBehaviour(
  key: string,
  node: NodeDocument,
  { graph, keys, roles }: Surroundings,
): NodeBehaviour {
  if (!isNodeType(node.type)) return invalid(`The node ${quote(key)} has no known type.`);
  const { config: shape, compile } = nodeTypes[node.type];
  const config = node.config ?? {};
  for (const [setting, field] of Object.entries(shape.shape)) {
    if (field.def.type !== 'optional' && config[setting] === undefined)
      invalid(`${quote(key)} has no ${setting}.`);
  }
  const named = node.role === undefined ? undefined : roles.get(node.role);
  return compile(config, {
    key,
    role: () => named?.role ?? invalid(`The node ${quote(key)} has no known role.`),
    roleSeats: named?.seats ?? 1,
    ancestors: () => [...graph.ancestors(key)],
    expression: (source) => compileExpression(String(source), keys),
    optionalExpression: (source) =>
      source === undefined ? undefined : compileExpression(String(source), keys),
    template: (source) => (source === undefined ? undefined : compileTemplate(source, keys)),
    templates: (sources = {}) =>
      Object.entries(sources).map(([name, source]) => ({
        name,
        value: compileTemplate(String(source), keys),
      })),
  });
}

function compileGraph(document: HarnessDocument): { graph: Graph; loops: Loop[] } {
  const nodes = Object.entries(document.nodes).map(
    ([key, { type, config }]) =>
      [key, { type: isNodeType(type) ? type : undefined, hasUntil: config?.until !== undefined }] as const,
  );
  const { graph, findings: linking } = linkNodes(new Map(nodes), document.edges);
  const { loops, findings } = checkGraph(graph);
  const error = [...linking, ...findings].find((finding) => !isWarning(finding));
  return error ? invalid(error.message) : { graph, loops };
}

/**
 * Compiles a document that has passed validation. It throws on what the engine could not run, and checks
 * no more than that: a stored run must still compile after validation has become stricter.
 */
export function compileHarness(source: JsonObject): Harness {
  const document = normalise(source) as HarnessDocument;
  const { graph, loops } = compileGraph(document);
  const roles = Object.entries(document.roles).map(
    ([key, role]) => [key, { role: compileRole(key, role), seats: role.min_instances ?? 1 }] as const,
  );
  const surroundings = { graph, keys: new Set(graph.order), roles: new Map(roles) };

  const nodes = new Map<string, HarnessNode>();
  for (const key of graph.order) {
    const behaviour = compileBehaviour(key, document.nodes[key] as NodeDocument, surroundings);
    const around = loops.filter(({ body }) => body.has(key));
    nodes.set(key, { ...behaviour, key, incoming: [], outgoing: [], loops: around });
  }
  const edges = graph.links.map(({ from, to, on }, index): Edge => {
    const leaves = loops.filter(({ body }) => body.has(from) && !body.has(to));
    return { index, from, to, on: on as string, leaves };
  });
  for (const edge of edges) {
    nodes.get(edge.from)?.outgoing.push(edge);
    nodes.get(edge.to)?.incoming.push(edge);
  }

  return {
    key: document.key,
    input_schema: document.input_schema && compileSchema(document.input_schema),
    output_schema: document.output_schema && compileSchema(document.output_schema),
    concurrency: document.concurrency && {
      limit: 1,
      when_full: 'queue',
      ...document.concurrency,
      key: compileTemplate(document.concurrency.key ?? '', new Set()),
    },
    labels: Object.fromEntries(
      Object.entries(document.labels ?? {}).map(([name, source]) => [
        name,
        compileTemplate(String(source), surroundings.keys),
      ]),
    ),
    nodes,
    edges,
    loops: new Map(loops.map((loop) => [loop.key, loop])),
    policies: compilePolicies(document.policies ?? {}),
  };
}
