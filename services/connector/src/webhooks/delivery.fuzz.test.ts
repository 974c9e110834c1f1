import { createHmac } from 'node:crypto';
import { isRefusal } from '@synod/contracts';
import { anyPlace, damaged, fuzzing, mistyped, refusalOf } from '@synod/tests/fuzz';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deliveryIdOf, eventOf, verify } from './delivery.ts';

const KEY = Buffer.from('a key of twenty-four long');
const SECRET = `whsec_${KEY.toString('base64')}`;
const FORM = 'application/x-www-form-urlencoded';

const sample = { action: 'opened', issue: { id: 7, title: 'Héllo', labels: ['a'] }, echo: SECRET };
const json = JSON.stringify(sample);
const texts = [json, `payload=${encodeURIComponent(json)}`, `a=1&a=2&echo=${encodeURIComponent(SECRET)}`];
const body = fc.oneof(
  damaged([sample]).map((value) => Buffer.from(JSON.stringify(value))),
  mistyped(texts, [...'{}[]",:\\&=%+', '\\u', '\\ud800', '1e999', '__proto__', '\ufeff']).map((text) =>
    Buffer.from(text),
  ),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);

function sign(kind, bytes) {
  const hex = createHmac('sha256', SECRET).update(bytes).digest('hex');
  const at = String(Math.floor(Date.now() / 1000));
  const standard = createHmac('sha256', KEY).update(`one.${at}.`).update(bytes).digest('base64');
  return {
    github: { 'x-hub-signature-256': `sha256=${hex}` },
    gitea: { 'x-gitea-signature': hex },
    standard: { 'webhook-signature': `v1,${standard}`, 'webhook-id': 'one', 'webhook-timestamp': at },
    gitlab: { 'x-gitlab-token': SECRET },
    bearer: { authorization: `Bearer ${SECRET}` },
  }[kind];
}

function passes(kind, headers, bytes) {
  return verify({ verify: kind }, SECRET, { headers, body: bytes }).then(
    (posted) => deliveryIdOf({ verify: kind }, posted) ?? true,
    (error) => (isRefusal(error, 'auth.required') ? false : Promise.reject(error)),
  );
}

test('a body is refused with a reason, or becomes an event without the secret', () => {
  const property = fc.property(body, fc.constantFrom('application/json', FORM, undefined), (bytes, type) => {
    const read = () =>
      eventOf({ headers: { ...(type && { 'content-type': type }), 'x-note': SECRET }, body: bytes }, SECRET);
    if (refusalOf(read, 'input.invalid', 'limit.exceeded')) return;
    expect(JSON.stringify(read())).not.toContain(SECRET);
  });
  fc.assert(property, fuzzing(300));
});

test.each(['github', 'gitea', 'standard'])('a signature of %s passes for no other bytes', async (kind) => {
  const signed = Buffer.from('{"text": "h\u00e9llo \ufffd"}');
  expect(await passes(kind, sign(kind, signed), signed)).toBeTruthy();
  const property = fc.asyncProperty(
    anyPlace,
    fc.nat(3),
    fc.uint8Array({ maxLength: 2 }),
    async (at, cut, put) => {
      const place = at % signed.length;
      const other = Buffer.concat([signed.subarray(0, place), put, signed.subarray(place + cut)]);
      expect(Boolean(await passes(kind, sign(kind, signed), other))).toBe(other.equals(signed));
    },
  );
  await fc.assert(property, fuzzing(150));
});

test.each(['github', 'gitea', 'standard', 'gitlab', 'bearer'])(
  'a damaged proof of %s passes only if it is still all there',
  async (kind) => {
    const bytes = Buffer.from(json);
    const sound = sign(kind, bytes);
    const [[header, proof]] = Object.entries(sound);
    const core = proof.replace(/^(sha256=|v1,|Bearer )/, '');
    const headers = fc.oneof(
      mistyped([proof], [' ', ',', '=', 'v1,', 'sha256=', 'é']).map((text) => ({ ...sound, [header]: text })),
      damaged([sound], 1).map((all) =>
        Object.fromEntries(
          Object.entries(all).map(([name, value]) => [
            name,
            typeof value === 'string' ? value : JSON.stringify(value),
          ]),
        ),
      ),
    );
    const property = fc.asyncProperty(headers, async (given) => {
      if (await passes(kind, given, bytes)) expect(given[header]).toContain(core);
    });
    await fc.assert(property, fuzzing(100));
  },
);
