import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Usage } from './usage.tsx';

function shown(unreported) {
  const usage = {
    cost_usd: 0.25,
    tokens: 7,
    model_calls: 1,
    work_items: 3,
    rounds: 0,
    duration_sec: 1,
    unreported,
  };
  return renderToStaticMarkup(createElement(Usage, { run: { usage, budget: {} } }));
}

test('a cost with unreported attempts is a lower bound', () => {
  expect(shown(2)).toMatch(/>at least \$0\.25<.*The cost of 2 attempts was not reported/);
  expect(shown(0)).toContain('>$0.25<');
  expect(shown(0)).not.toContain('reported');
});
