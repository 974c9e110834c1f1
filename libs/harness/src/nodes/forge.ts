import { awaitableEvents, connectionKey, isOwnerName } from '@synod/contracts';
import { z } from 'zod';
import { seconds, template } from '../fields.ts';
import { quote } from '../finding.ts';
import type { Template } from '../model.ts';
import { nodeType } from './node-type.ts';

export const listRepositories = nodeType({
  outcomes: ['done'],
  config: z.object({
    connection: connectionKey,
    owner: template,
    topic: template.optional(),
    match: template.optional(),
  }),
  conflicts({ owner }) {
    if (owner.includes('{{') || isOwnerName(owner.trim())) return [];
    const message = `${quote(owner)} is not the name of an organisation, a group or a user.`;
    return [{ setting: 'owner', message, hint: 'Give one such as acme. A pattern of names goes in match.' }];
  },
  compile: ({ connection, owner, topic, match }, context) => ({
    type: 'list_repositories',
    connection,
    owner: context.template(owner) as Template,
    topic: context.template(topic),
    match: context.template(match),
  }),
});

export const watchPullRequest = nodeType({
  outcomes: ['done', 'expired'],
  config: z.object({
    // The last two end every watch, and naming them is harmless.
    until: z.array(z.enum([...awaitableEvents, 'merged', 'closed'])).optional(),
    timeout_sec: seconds.optional(),
  }),
  compile: ({ until = ['checks_failed', 'changes_requested', 'conflict'], timeout_sec }) => ({
    type: 'watch_pull_request',
    until: awaitableEvents.filter((event) => until.includes(event)),
    timeout_sec,
  }),
});
