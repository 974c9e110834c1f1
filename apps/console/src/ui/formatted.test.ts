import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Formatted } from './formatted.tsx';

const html = (source) =>
  renderToStaticMarkup(createElement(Formatted, { source })).replace(
    /^<div.*?>|<\/div>$| (target|rel)=".*?"/g,
    '',
  );

test.each([
  [
    '# A\n\n3. *b*\n4. `<c>`',
    '<h3>A</h3><ol start="3"><li><em>b</em></li><li><code>&lt;c&gt;</code></li></ol>',
  ],
  ['<img src=x> [a](javascript:b)', '<p>&lt;img src=x&gt; [a](javascript:b)</p>'],
  [
    '[https://good.example](https://b.example)',
    '<p>https://good.example (<a href="https://b.example">https://b.example</a>)</p>',
  ],
  ['![a](//b.example/c.png)', '<p>Image: a (<code>//b.example/c.png</code>)</p>'],
  ['See main.py &#x202e;', '<p>See main.py \\u202e</p>'],
])('%j is shown as %s', (source, shown) => expect(html(source)).toBe(shown));

test('text that is nested too deep for the parser is shown whole', () => {
  expect(html(`${'> '.repeat(500)}the end`)).toContain('the end');
});
