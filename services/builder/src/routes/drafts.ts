import {
  addEdge,
  addRole,
  addWorkflowNode,
  type Input,
  type Operation,
  type Output,
  removeEdge,
  removeRole,
  removeWorkflowNode,
  setConcurrency,
  setContextPolicy,
  setInputSchema,
  setLabels,
  setOutputSchema,
  setPolicy,
  updateRole,
  updateWorkflowNode,
} from '@synod/contracts';
import { handle, type Route } from '@synod/eventing';
import { validateDraft } from '@synod/harness';
import { streamOfVersion } from '../address.ts';
import {
  add,
  type Change,
  connect,
  decideChange,
  disconnect,
  nodes,
  remove,
  replacePolicy,
  replaceSchema,
  replaceSection,
  roles,
  update,
} from '../harness/drafts.ts';
import { type Found, findVersion } from '../harness/lookup.ts';
import { referTo } from '../harness/views.ts';
import type { Harnesses } from '../harnesses.ts';

function withWarnings(found: Found): Output<typeof setPolicy> {
  return { ...referTo(found), warnings: validateDraft(found.version.document).warnings };
}

export function draftRoutes(harnesses: Harnesses): Route[] {
  /** `changeOf` gets the arguments that describe the change, without those that say where and how often. */
  function edit<Op extends Operation>(
    op: Op,
    changeOf: (fields: Omit<Input<Op>, 'version_id' | 'idempotency_key'>) => Change,
    answer: (found: Found) => Record<string, unknown> = referTo,
  ): Route {
    return handle<Operation>(op, (input, call) => {
      const { version_id, idempotency_key: _key, ...fields } = input as Input<Op> & { version_id: string };
      return harnesses.execute(call, input, {
        key: streamOfVersion(version_id),
        decide: (state) => decideChange(state, version_id, changeOf(fields), call.caller),
        answer: (state) => answer(findVersion(state, version_id)),
      });
    });
  }

  return [
    edit(addRole, ({ key, ...role }) => add(roles, key, role)),
    edit(updateRole, ({ key, unset, ...fields }) => update(roles, key, fields, unset)),
    edit(removeRole, ({ key }) => remove(roles, key)),
    edit(addWorkflowNode, ({ key, ...node }) => add(nodes, key, node)),
    edit(updateWorkflowNode, ({ key, unset, ...fields }) => update(nodes, key, fields, unset)),
    edit(removeWorkflowNode, ({ key }) => remove(nodes, key)),
    edit(addEdge, connect),
    edit(removeEdge, disconnect),
    edit(setPolicy, ({ category, policy }) => replacePolicy(category, policy), withWarnings),
    edit(setContextPolicy, (policy) => replacePolicy('context', policy), withWarnings),
    edit(setConcurrency, ({ concurrency }) => replaceSection('concurrency', concurrency)),
    edit(setLabels, ({ labels }) => replaceSection('labels', labels)),
    edit(setInputSchema, ({ schema }) => replaceSchema('input', schema)),
    edit(setOutputSchema, ({ schema }) => replaceSchema('output', schema)),
  ];
}
