import { type Claim, isJsonObject, type JsonObject } from '@synod/contracts';
import { matcherOf } from '../../executors/index.ts';
import { type Form, objectIn } from './form.ts';

const planSchema: JsonObject = {
  type: 'object',
  required: ['flow_nodes'],
  properties: { flow_nodes: { type: 'array', items: { type: 'object' } } },
};

/** For work that is no seat. The server checks the output, so a runner is held to the same rule as any agent. */
export function outputForm({ kind, context }: Pick<Claim, 'kind' | 'context'>): Form {
  const schema = context.output_schema ?? (context.flow_node_schema && planSchema);
  if (!schema) {
    return {
      request:
        'End with your result, or a summary of what you did. The next steps see only that last message.',
      accept: async ({ summary }, changed_files) => ({ summary, changed_files }),
    };
  }
  const sentences = [
    'Give your result as a JSON object.',
    kind === 'review' && 'Its "verdict" is "approved" or "changes_requested". Put your findings beside it.',
    context.flow_node_schema &&
      'Its "flow_nodes" is the plan: a list of entries that match flow_node_schema.',
  ];
  const matches = matcherOf(schema);
  // A role's own schema need not mention what its kind of work requires.
  const required = [kind === 'review' && 'verdict', context.flow_node_schema && 'flow_nodes'];
  return {
    schema,
    request: sentences.filter(Boolean).join(' '),
    fits: (value) =>
      isJsonObject(value) && required.every((name) => !name || name in value) && matches(value),
    accept: async (answer) => objectIn(answer),
  };
}
