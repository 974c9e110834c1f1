import type { HarnessProblem, HarnessValidation, WorstCase } from '@synod/contracts';
import type { ReactNode } from 'react';
import { counted, dollars } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { Card } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { Some } from '../ui/text.tsx';

interface Props {
  validation: HarnessValidation & { worst_case?: WorstCase };
  onOpen(problem: HarnessProblem): void;
}

function worstCaseText({ work_items, cost_usd }: WorstCase): string {
  const items = work_items === null ? 'any number of work items' : counted(work_items, 'work item');
  return `The worst case of a run: ${items}, and ${cost_usd === null ? 'any cost' : dollars(cost_usd)}.`;
}

export function Problems({ validation: { valid, errors, warnings, worst_case }, onOpen }: Props): ReactNode {
  const verdict = (
    <span className="row" role="status">
      {valid ? (
        <Status of="done" label="Valid" />
      ) : (
        <Status of="error" label={counted(errors.length, 'error')} />
      )}
      {warnings.length > 0 && <Status of="pending" label={counted(warnings.length, 'warning')} />}
    </span>
  );
  return (
    <Card title="Problems" aside={verdict} flush>
      <div className="problems">
        {errors.length + warnings.length === 0 && (
          <p className="padded muted">None. It is ready to publish.</p>
        )}
        <Some of={[...errors, ...warnings]}>
          {(problem, index) => (
            <button
              key={index}
              type="button"
              className="problem"
              data-tone={index < errors.length ? 'bad' : 'waiting'}
              onClick={() => onOpen(problem)}
            >
              <code>{problem.line && `${problem.line}:${problem.column ?? 1}`}</code>
              <span>
                {visible(problem.message)} <span className="muted">{visible(problem.hint)}</span>
              </span>
            </button>
          )}
        </Some>
        {worst_case && <p className="padded muted">{worstCaseText(worst_case)}</p>}
      </div>
    </Card>
  );
}
