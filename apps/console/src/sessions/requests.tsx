import type { SessionItem } from '@synod/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/actions.ts';
import { useSchemaForm } from '../schema-form/schema-form.tsx';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Diff } from '../ui/diff.tsx';
import { Form } from '../ui/form.tsx';
import { Card } from '../ui/page.tsx';
import { Status } from '../ui/status.tsx';
import { Text } from '../ui/text.tsx';
import { Payload, Value } from '../ui/value.tsx';

interface Props<Type> {
  session: string;
  item: Extract<SessionItem, { type: Type }>;
}

export function ApprovalRequest({ session, item }: Props<'approval'>): ReactNode {
  const [approve, allow, reject] = [
    useAction('approveToolCall', 'approve the request'),
    useAction('allowToolCall', 'allow the request'),
    useAction('rejectToolCall', 'reject the request'),
  ];
  const verdicts = Object.entries({ Approve: approve, 'Allow for this session': allow, Reject: reject });
  return (
    <Card title="Approval" aside={<Status of={item.status} />}>
      <Text>{item.title}</Text>
      {item.diff && <Diff patch={item.diff} />}
      {item.input != null && <Payload title="Input" of={item.input} />}
      {item.status === 'pending' && (
        <div className="row wrap">
          {verdicts.map(([label, verdict]) => (
            <ActionButton
              key={label}
              action={[approve, allow, reject]}
              kind={verdict === approve ? 'primary' : undefined}
              onClick={() => verdict.send({ session, approval_id: item.approval_id, wait_ms: 0 })}
            >
              {label}
            </ActionButton>
          ))}
        </div>
      )}
    </Card>
  );
}

export function Question({ session, item }: Props<'question'>): ReactNode {
  const form = useSchemaForm(item.requested_schema, 'Answer', `answer ${session} ${item.question_id}`);
  const answer = useAction('answerQuestion', 'answer the question', form.forget);
  const asked = { session, question_id: item.question_id, wait_ms: 0 };
  return (
    <Card title="Question" aside={<Status of={item.status} />}>
      <Text>{item.message}</Text>
      {item.content && <Value of={item.content} />}
      {item.status === 'pending' && (
        <Form action={answer} onSubmit={() => answer.send({ ...asked, content: form.read() })}>
          {form.controls}
          <Refused action={answer} />
          <div className="row">
            <ActionButton action={answer} kind="primary">
              Answer
            </ActionButton>
            <ActionButton action={answer} onClick={() => answer.send({ ...asked, action: 'decline' })}>
              Decline
            </ActionButton>
          </div>
        </Form>
      )}
    </Card>
  );
}
