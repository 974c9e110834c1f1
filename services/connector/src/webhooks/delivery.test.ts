import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { deliveryIdOf, eventOf, verify } from './delivery.ts';

const KEY = Buffer.from('a key of twenty-four long');
const SECRET = `whsec_${KEY.toString('base64')}`;
const BODY = Buffer.from('{ "text" : "héllo" }\r\n');
const FORM = { 'content-type': 'application/x-www-form-urlencoded; charset=utf-8' };

const hex = (secret, body) => createHmac('sha256', secret).update(body).digest('hex');

function standard(secret, body, ageSec = 0) {
  const at = Math.floor(Date.now() / 1000) - ageSec;
  const hmac = createHmac('sha256', Buffer.from(secret.slice(6), 'base64'))
    .update(`one.${at}.`)
    .update(body);
  const signatures = `v1,b2xkZXI= v1,${hmac.digest('base64')}`;
  return { 'webhook-id': 'one', 'webhook-timestamp': String(at), 'webhook-signature': signatures };
}

const proofs = {
  github: (secret, body) => ({
    'x-hub-signature-256': `sha256=${hex(secret, body)}`,
    'x-github-delivery': 'one',
  }),
  gitea: (secret, body) => ({ 'x-gitea-signature': hex(secret, body), 'x-gitea-delivery': 'one' }),
  standard,
  gitlab: (secret) => ({ 'x-gitlab-token': secret, 'idempotency-key': 'one' }),
  bearer: (secret) => ({ authorization: `bearer ${secret}`, 'idempotency-key': 'one' }),
};
const refused = (kind, headers, body = BODY) =>
  expect(verify({ verify: kind }, SECRET, { headers, body })).rejects.toMatchObject({
    code: 'auth.required',
  });
const bodyOf = (text, headers = {}) => eventOf({ headers, body: Buffer.from(text) }, SECRET).body;

describe.each(Object.entries(proofs))('a %s delivery', (kind, prove) => {
  const headers = prove(SECRET, BODY);

  test('is verified and named, and its expressions see no proof', async () => {
    const posted = { headers: { ...headers, cookie: 'a=b', 'x-kind': 'push' }, body: BODY };
    await verify({ verify: kind }, SECRET, posted);
    expect(deliveryIdOf({ verify: kind }, posted)).toBe('one');
    const seen = Object.keys(eventOf(posted, SECRET).headers);
    expect(seen.filter((name) => !/delivery|-id|-key|timestamp/.test(name))).toEqual(['x-kind']);
  });

  test("is refused with another secret, with a garbled proof, with none, or with another kind's", async () => {
    await refused(kind, prove('whsec_b3RoZXI=', BODY));
    await refused(kind, Object.fromEntries(Object.keys(headers).map((name) => [name, 'é'])));
    await refused(kind, {});
    for (const [other, theirs] of Object.entries(proofs))
      if (other !== kind) await refused(kind, theirs(SECRET, BODY));
  });
});

test.each(['github', 'gitea', 'standard'])('a %s signature holds for its very bytes alone', async (kind) => {
  await refused(kind, proofs[kind](SECRET, BODY), Buffer.from(JSON.stringify(JSON.parse(BODY))));
  await refused(kind, proofs[kind](SECRET, BODY), Buffer.alloc(0));
  await refused(kind, proofs[kind](SECRET, Buffer.from('\ufffd')), Buffer.from([0xff]));
});

test("GitHub's own example of a signature is verified", async () => {
  const signature = 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
  const posted = { headers: { 'x-hub-signature-256': signature }, body: Buffer.from('Hello, World!') };
  await expect(verify({ verify: 'github' }, "It's a Secret to Everybody", posted)).resolves.toEqual(posted);
});

test("of Gitea's form, only the field that it signs is read", async () => {
  const form = Buffer.from(String(new URLSearchParams({ payload: String(BODY), unsigned: 'x' })));
  const headers = { ...FORM, ...proofs.gitea(SECRET, BODY) };
  const posted = await verify({ verify: 'gitea' }, SECRET, { headers, body: form });
  expect(eventOf(posted, SECRET).body).toEqual({ text: 'héllo' });
});

test('a Standard Webhook that was signed long ago is refused as such', async () => {
  const posted = { headers: standard(SECRET, BODY, 600), body: BODY };
  await expect(verify({ verify: 'standard' }, SECRET, posted)).rejects.toThrow('too old');
});

test("an older GitLab's events that share an id are told apart by their bodies", () => {
  const idOf = (text) =>
    deliveryIdOf({ verify: 'gitlab' }, { headers: { 'x-gitlab-event-uuid': 'u' }, body: Buffer.from(text) });
  expect(new Set([idOf('1'), idOf('1'), idOf('2')]).size).toBe(2);
});

test.each([
  ['{"id": 9007199254740993}', {}, { id: '9007199254740993' }],
  ['\ufeff[1]\r\n', {}, [1]],
  ['', {}, {}],
  ['{"a": "b=c"}', FORM, { a: 'b=c' }],
  ['a=1+2&b=%C3%A9&b=x&__proto__=p', FORM, JSON.parse('{"a": "1 2", "b": ["é", "x"], "__proto__": "p"}')],
  ['payload=%7B%22id%22%3A9007199254740993%7D', FORM, { id: '9007199254740993' }],
  ['payload=text', FORM, { payload: 'text' }],
  [`{"secret": "${SECRET}"}`, {}, { secret: '[redacted]' }],
])('the body %j is read', (text, headers, body) => expect(bodyOf(text, headers)).toEqual(body));

test.each([
  ['{"a": private', 'The body is neither JSON nor a form.'],
  [[0x22, 0xe9, 0x22], 'The body is not UTF-8 text.'],
  [`${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'The body passes the limit nesting_levels of 64.'],
])('a body that cannot be read is refused without being quoted (%#)', (text, message) => {
  expect(() => bodyOf(text)).toThrow(expect.objectContaining({ message }));
});
