import { argumentReader, putConnection } from '@synod/contracts';
import { ExpressionError } from '@synod/harness';
import { damaged, fuzzing, GARBLED, mistyped, refusalOf } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decidePut } from './connections/rules.ts';
import { compileFilter } from './notifications/subscriptions.ts';

// These are only read. Nothing here makes a call.
test("a connection is refused with a reason, or its address is HTTP's and holds no credential", () => {
  const read = argumentReader(putConnection);
  const sound = [
    {
      key: 'api',
      type: 'http',
      url: 'https://example.com/api',
      secret: 'key',
      auth_header: 'X-Key',
      harnesses: ['fix-*'],
    },
    { key: 'forge', type: 'github', url: 'http://[::1]:3000/', secret: 'key', app_id: 7, poll_sec: 30 },
  ];
  const url = mistyped(
    sound.map((each) => each.url),
    [...'@:/\\?#%[]. ', 'user:password@', '\u200b'],
  );
  const settings = fc.oneof(
    damaged(sound),
    url.map((url) => ({ ...sound[0], url })),
  );
  const property = fc.property(settings, (given) => {
    const put = () => decidePut(new Map(), read(given));
    if (refusalOf(put, 'input.invalid', 'limit.exceeded')) return;
    const [{ connection }] = put();
    const clean = {
      protocol: expect.stringMatching(/^https?:$/),
      username: '',
      password: '',
      search: '',
      hash: '',
    };
    if (connection.type !== 'slack') expect(new URL(connection.url)).toMatchObject(clean);
  });
  fc.assert(property, fuzzing(200));
});

test("a subscription's filter gives true, false or a named fault, whatever the event", () => {
  const filters = [
    "event.data.harness_key == 'incident' && event.data.parent_run_id == null",
    'has(event.data.labels.tier) ? event.data.labels["tier"] in ["1", "2"] : event.type.startsWith("run.")',
    'event.data.approvers.exists(name, name.matches("^group:")) || event.data.version > 2',
  ];
  const data = {
    harness_key: 'incident',
    parent_run_id: null,
    labels: { tier: '1' },
    approvers: ['ada'],
    version: 1,
  };
  const event = damaged([{ type: 'run.failed', timestamp: '2030-01-01T00:00:00Z', data }], 1);
  const property = fc.property(
    mistyped(filters, [...'()[]{}.?!"\'-', '&&', ' in ', 'null']),
    event,
    (filter, event) => {
      let verdict: unknown;
      try {
        verdict = compileFilter(filter)(event);
      } catch (error) {
        if (!(error instanceof ExpressionError) || GARBLED.test(error.message)) throw error;
        return;
      }
      expect(verdict).toBeTypeOf('boolean');
    },
  );
  fc.assert(property, fuzzing(200));
});
