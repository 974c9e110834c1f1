import { notificationTypes } from '@synod/contracts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { slackMessage } from './slack.ts';

const url = 'https://synod.example/runs/run_1';
const LINK = `<${url}|Open in Synod>`;

function partsOf({ blocks }) {
  return blocks.flatMap(({ text, elements }) => elements ?? text);
}

test('a gate is a headline, its message, a link and the facts', () => {
  const data = { title: 'Disk full', harness_key: 'incident', node: 'go', message: 'Restart?', url };
  const facts = { approvers: ['group:sre'], team: 'ops', labels: { env: 'prod' } };
  const message = slackMessage({ type: 'approval.requested', timestamp: '', data: { ...data, ...facts } });
  expect(partsOf(message).map(({ text }) => text)).toEqual([
    'Approval needed at go: Disk full (incident)',
    'Restart?',
    LINK,
    'Team: ops · Approvers: group:sre · env: prod',
  ]);
});

test("no text of a user mentions, links or passes Slack's limits", () => {
  const pieces = [
    '<!channel>',
    '<@U1>',
    '<https://other.example|here>',
    '@everyone',
    '&',
    '😀',
    ' ',
    '<'.repeat(900),
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((some) => some.join(''));
  fc.assert(
    fc.property(fc.constantFrom(...notificationTypes), text, (type, written) => {
      const names = [
        'title',
        'harness_key',
        'node',
        'message',
        'reason',
        'decided_by',
        'trigger',
        'team',
        'error_code',
      ];
      const data = { ...Object.fromEntries(names.map((name) => [name, written])), url };
      const message = slackMessage({
        type,
        timestamp: '',
        data: { ...data, approvers: [written], labels: { [written]: written } },
      });
      for (const part of [{ text: message.text, verbatim: true }, ...partsOf(message)]) {
        expect(part.verbatim).toBe(true);
        expect(part.text).toMatch(/^.{1,3000}$/s);
        expect(part.text.replace(LINK, '')).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)|@everyone|:\/\/|\p{Cs}/u);
      }
    }),
    { seed: 19, numRuns: 200 },
  );
});
