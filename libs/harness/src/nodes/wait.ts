import { abridged, millisecondsOf, TIME_FORM } from '@synod/contracts';
import { z } from 'zod';
import { constantIn, key, objectSchema, seconds, time, timeSource } from '../fields.ts';
import { compileSchema } from '../schema/schema.ts';
import { nodeType } from './node-type.ts';

const FORMS = ['duration_sec', 'until', 'signal'] as const;
const FOR_SIGNALS = ['timeout_sec', 'schema'] as const;

export const wait = nodeType({
  outcomes: ['done', 'expired'],
  config: z.object({
    duration_sec: seconds.optional(),
    until: time.optional(),
    signal: key.optional(),
    timeout_sec: seconds.optional(),
    schema: objectSchema.optional(),
  }),
  conflicts(config) {
    const [first, second] = FORMS.filter((form) => config[form] !== undefined);
    if (!first || second) {
      const message = first
        ? `A wait cannot have both ${first} and ${second}.`
        : 'The wait has nothing to wait for.';
      const hint =
        'Give one of duration_sec, until and signal. To limit the wait for a signal, add timeout_sec.';
      return [{ setting: second ?? 'duration_sec', message, hint }];
    }
    const constant = first === 'until' ? constantIn(config.until) : undefined;
    if (constant !== undefined && millisecondsOf(constant) === undefined) {
      const message = `${JSON.stringify(abridged(constant))} is not ${TIME_FORM}.`;
      return [{ setting: 'until', message, hint: 'Write such a time, or an expression that gives one.' }];
    }
    return FOR_SIGNALS.filter((setting) => first !== 'signal' && config[setting] !== undefined).map(
      (setting) => ({
        setting,
        message: `Only a wait for a signal has ${setting}.`,
        hint: 'Remove it.',
      }),
    );
  },
  compile: ({ duration_sec, until, signal, timeout_sec, schema }, context) => ({
    type: 'wait',
    duration_sec: duration_sec ?? timeout_sec,
    until: until === undefined ? undefined : context.expression(timeSource(until)),
    signal: signal === undefined ? undefined : { name: signal, schema: schema && compileSchema(schema) },
  }),
});
