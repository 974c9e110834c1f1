import type { RunSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries.ts';
import { shortId } from '../text/format.ts';
import { visible } from '../text/visible.ts';

export function titleOf(run: RunSummary): string {
  return run.title || `${run.harness_key} ${shortId(run.run_id)}`;
}

export function hrefOf({ run_id }: { run_id: string }): string {
  return `/runs/${run_id}`;
}

export function RunLink({ id }: { id: string }): ReactNode {
  const run = useRead('getRun', { run_id: id }).data;
  return <Link href={hrefOf({ run_id: id })}>{run ? visible(titleOf(run)) : id}</Link>;
}
