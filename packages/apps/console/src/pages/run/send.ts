import { ApiFault, faultOf, request } from '../../api/http.ts';
import { noticeEnd } from '../../api/session.ts';

/** As a form, whose arguments the API reads just as `salt` reads its own. */
export async function send<Answer extends object>(
  lowstate: Readonly<Record<string, string>>,
  words: readonly string[],
  timeoutMs: number,
): Promise<Answer> {
  const body = new URLSearchParams([...Object.entries(lowstate), ...words.map((word) => ['arg', word])]);
  try {
    const [answer] = (await request<{ return: [Answer | string] }>('', { body, timeoutMs })).return;
    if (typeof answer === 'string') throw new ApiFault('refused', answer);
    return answer;
  } catch (error) {
    const fault = faultOf(error);
    noticeEnd(fault);
    if (fault.kind === 'unreachable')
      throw new ApiFault('refused', `${fault.message} It may have started: look in the list before you try again.`);
    // The master's own sentence names the function.
    throw fault.kind === 'authorization' ? new ApiFault('refused', fault.message) : fault;
  }
}
