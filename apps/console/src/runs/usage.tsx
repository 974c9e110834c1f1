import type { BudgetLimit, RunView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { count, counted, dollars, duration } from '../text/format.ts';
import { Meter } from '../ui/meter.tsx';
import { Card } from '../ui/page.tsx';

interface Measure {
  name: Exclude<keyof RunView['usage'], 'unreported'>;
  label: string;
  show(value: number): string;
}

const measures: Measure[] = [
  { name: 'cost_usd', label: 'Cost', show: dollars },
  { name: 'tokens', label: 'Tokens', show: count },
  { name: 'model_calls', label: 'Model calls', show: count },
  { name: 'work_items', label: 'Work items', show: count },
  { name: 'rounds', label: 'Rounds', show: count },
  { name: 'duration_sec', label: 'Active time', show: (seconds) => duration(seconds * 1000) },
];

function limitOf({ name }: Measure): BudgetLimit {
  return `max_${name}`;
}

export function Usage({ run }: { run: RunView }): ReactNode {
  const { unreported } = run.usage;
  return (
    <Card title="Budget used">
      <div className="stack tight">
        {measures.map((measure) => {
          const [used, limit] = [run.usage[measure.name], run.budget[limitOf(measure)]];
          const share = limit ? used / limit : 1;
          return (
            <div key={measure.name} className="measure">
              <span className="muted">{measure.label}</span>
              <span>
                {measure.name === 'cost_usd' && unreported > 0 && 'at least '}
                {measure.show(used)}
                {limit !== undefined && <span className="muted"> of {measure.show(limit)}</span>}
              </span>
              {limit !== undefined && (
                <Meter share={share} tone={share >= 1 ? 'bad' : share >= 0.8 ? 'waiting' : 'busy'} />
              )}
            </div>
          );
        })}
        {unreported > 0 && (
          <span className="muted">
            The cost of {counted(unreported, 'attempt')} was not reported in full.
          </span>
        )}
      </div>
    </Card>
  );
}
