import { expect, test } from 'vitest';
import { redactedResponse, redactorOf } from './redaction.ts';

const SECRET = 'k3y/+"of&the door';
const respond = (secret, body, headers = []) =>
  redactedResponse({ status: 200, headers, body: Buffer.from(body) }, redactorOf([secret]));
const escaped = (text) =>
  [...text].map((one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`).join('');

test.each([
  ['as it is', SECRET, '[redacted]'],
  ['in JSON', JSON.stringify({ [SECRET]: SECRET }), '{"[redacted]":"[redacted]"}'],
  ['in JSON escapes', `["${escaped(SECRET)}"]`, '["[redacted]"]'],
  ['in an address', `?t=${encodeURIComponent(SECRET)}`, '?t=[redacted]'],
  ['in a form', String(new URLSearchParams({ t: SECRET })), 't=[redacted]'],
  ['in HTML', '<p>k3y/+&quot;of&amp;the door</p>', '<p>[redacted]</p>'],
  ['in Base64', btoa(SECRET), '[redacted]'],
])('a secret is taken out %s', async (_form, body, expected) => {
  expect(await respond(SECRET, body).text()).toBe(expected);
});

test.each([
  ['a', '', 'YW[redacted]'],
  ['ab', '', 'YWJ[redacted]'],
  ['a', '!', 'YW[redacted]IQ=='],
  ['ab', '!', 'YWJ[redacted]iE='],
  ['abc', '!', 'YWJj[redacted]h'],
])('no whole character of a secret is left in Base64 between %j and %j', async (before, after, expected) => {
  expect(await respond(SECRET, btoa(before + SECRET + after)).text()).toBe(expected);
});

test('a secret is taken out of headers, and of text in another charset', async () => {
  const headers = [
    ['content-type', 'text/plain; charset=utf-16le'],
    ['x-echo', `Bearer ${SECRET}`],
  ];
  const response = respond(SECRET, Buffer.from(SECRET, 'utf16le'), headers);
  expect([response.headers.get('x-echo'), await response.text()]).toEqual([
    'Bearer [redacted]',
    '[redacted]',
  ]);
});

test.each([
  ['text/plain; charset=iso-8859-1', 'latin1'],
  ['application/json;CHARSET="ISO-8859-1"', 'latin1'],
  ['text/plain; charset=utf-16le', 'utf16le'],
  ['text/plain', 'utf8'],
  ['text/plain; note="charset=latin1"', 'utf8'],
  ['text/plain; charset=unheard-of', 'utf8'],
  ['no type', 'utf8'],
] as const)('an answer of the type %j is read as %s', async (type, encoding) => {
  const body = Buffer.from('Grüße, clé-secrète!', encoding);
  expect(await respond('clé-secrète', body, [['content-type', type]]).text()).toBe('Grüße, [redacted]!');
});

test.each([
  ['text/plain', 'utf16le', SECRET, '[redacted]\0'],
  ['text/plain; charset=iso-8859-1', 'utf8', 'clé-secrète', '[redacted]'],
] as const)('a secret is taken out of a %j that is really %s', async (type, encoding, secret, expected) => {
  expect(await respond(secret, Buffer.from(secret, encoding), [['content-type', type]]).text()).toBe(
    expected,
  );
});

test.each([
  ['pin', 'The pin.', 'The [redacted].'],
  ['Basic dXNlcjpwYXNz', 'Not dXNlcjpwYXNz.', 'Not [redacted].'],
  ['https://hooks.example/services/T1/B2/0123456789', 'No /services/T1/B2/0123456789', 'No [redacted]'],
])('the secret %s is taken out of %j', async (secret, body, expected) => {
  expect(await respond(secret, body).text()).toBe(expected);
});

test('an answer without the secret is left as it was written', async () => {
  const body = '{ "id": 12345678901234567890, "text": "\\u00e9" }';
  expect(await respond(SECRET, body).text()).toBe(body);
});
