import { z } from 'zod';
import { name, template } from '../fields.ts';
import type { HarnessRole } from '../model.ts';
import { nodeType } from './node-type.ts';

/** No harness names this role. It gives the push's work item what every other has. */
const pushRole: HarnessRole = { key: 'pull_request', capabilities: [], distinct_by: 'agent' };

const few = z.array(name).max(100);

export const pullRequest = nodeType({
  outcomes: ['done', 'unchanged'],
  config: z.object({
    title: template,
    body: template.optional(),
    branch: template.optional(),
    base: template.optional(),
    draft: z.boolean().optional(),
    labels: few.optional(),
    reviewers: few.optional(),
    allow_paths: few.optional(),
  }),
  conflicts: ({ title }) =>
    title.trim() === ''
      ? [{ setting: 'title', message: 'A pull request needs a title.', hint: 'Say what it changes.' }]
      : [],
  compile: ({ draft = false, labels = [], reviewers = [], allow_paths = [], ...texts }, context) => ({
    type: 'pull_request',
    role: pushRole,
    title: context.template(texts.title),
    body: context.template(texts.body),
    branch: context.template(texts.branch),
    base: context.template(texts.base),
    draft,
    labels,
    reviewers,
    allow_paths,
  }),
});
