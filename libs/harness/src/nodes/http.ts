import { connectionKey, HEADER_NAME, httpMethods, isReservedHeader } from '@synod/contracts';
import { z } from 'zod';
import { expression, labelTemplates, template } from '../fields.ts';
import { quote } from '../finding.ts';
import { type Conflict, nodeType } from './node-type.ts';

const DEFAULT_TIMEOUT_SEC = 30;
const LONGEST_TIMEOUT_SEC = 600;

export const http = nodeType({
  outcomes: ['done'],
  config: z.object({
    connection: connectionKey,
    method: z.enum(httpMethods).optional(),
    path: template.optional(),
    query: labelTemplates.optional(),
    headers: labelTemplates.optional(),
    body: expression.optional(),
    check: z.boolean().optional(),
    timeout_sec: z.number().positive().max(LONGEST_TIMEOUT_SEC).optional(),
  }),
  conflicts({ method, path = '', headers = {}, body }) {
    const conflicts = Object.keys(headers).flatMap(headerConflict);
    if (body !== undefined && (method === 'GET' || method === 'HEAD'))
      conflicts.push({
        setting: 'body',
        message: `A ${method} has no body.`,
        hint: 'Use query, or another method.',
      });
    if (/^\s*(\w+:)?\/\//.test(path)) {
      const hint = "Give only what follows the connection's url, such as /issues/{{ input.id }}.";
      conflicts.push({ setting: 'path', message: 'A harness never holds an address.', hint });
    }
    return conflicts;
  },
  compile: (config, context) => ({
    type: 'http',
    connection: config.connection,
    method: config.method ?? (config.body === undefined ? 'GET' : 'POST'),
    path: context.template(config.path?.trim()),
    query: context.templates(config.query),
    headers: context.templates(config.headers),
    body: context.optionalExpression(config.body),
    check: config.check ?? true,
    timeout_sec: config.timeout_sec ?? DEFAULT_TIMEOUT_SEC,
  }),
});

function headerConflict(name: string): Conflict[] {
  const conflict = (problem: string, hint: string): Conflict[] => [
    { setting: 'headers', message: `${quote(name)} ${problem}.`, hint },
  ];
  if (!HEADER_NAME.test(name)) return conflict("is not a header's name", 'Write one such as X-Request-Id.');
  if (isReservedHeader(name)) return conflict('is set by the connector', 'Remove it.');
  if (name.toLowerCase() === 'authorization')
    return conflict('would put a credential in the harness', 'Give the connection a secret instead.');
  return [];
}
