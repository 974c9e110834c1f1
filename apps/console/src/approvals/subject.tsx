import { isJsonObject, type Json } from '@synod/contracts';
import type { ReactNode } from 'react';
import { DownloadButton, WholePatch } from '../ui/artifact.tsx';
import { Diff } from '../ui/diff.tsx';
import { Section } from '../ui/page.tsx';
import { Fold } from '../ui/text.tsx';
import { Payload, Value } from '../ui/value.tsx';

/** All of what is to be approved, with a run's code changes set apart from the rest. */
export function Subject({ of: subject }: { of: Json }): ReactNode {
  const { change_set, ...rest } = isJsonObject(subject) ? subject : {};
  const { patch, ...details } = isJsonObject(change_set) ? change_set : {};
  if (typeof patch !== 'string') return <Payload prose title="Subject" of={subject} />;
  return (
    <>
      {Object.keys(rest).length > 0 && <Payload prose title="Subject" of={rest} />}
      <Section title="Changes">
        {details.uncommitted && (
          <p className="muted">These come on top of the uncommitted work that the run started from.</p>
        )}
        {details.truncated && typeof details.artifact_id === 'string' ? (
          <WholePatch id={details.artifact_id} />
        ) : patch ? (
          <Diff patch={patch} />
        ) : (
          <p className="muted">No code has changed.</p>
        )}
        {typeof details.artifact_id === 'string' && (
          <DownloadButton id={details.artifact_id} name="changes.patch" />
        )}
        <Fold summary="Commit, files and digests">
          <Value of={details.truncated ? { ...details, patch } : details} />
        </Fold>
      </Section>
    </>
  );
}
