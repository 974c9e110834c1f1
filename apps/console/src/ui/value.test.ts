import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Text } from './text.tsx';
import { Value } from './value.tsx';

test.each(['output_tail', 'stdout', 'stderr'])(
  "a command's %s is code, also among an agent's prose",
  (key) => {
    const log = '> test\n# pass 3\n__init__.py';
    const html = (of) => renderToStaticMarkup(createElement(Value, { of, prose: true }));
    expect(html({ tests: { [key]: log } })).toContain(
      renderToStaticMarkup(createElement(Text, { code: true }, log)),
    );
  },
);
