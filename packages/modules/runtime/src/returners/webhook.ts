import { arg } from '@saltern/arguments';
import { sendRequest } from '@saltern/kit';
import { str, UserError } from '@saltern/values';
import * as z from 'zod';
import { defineReceiver, jsonLine, TIMEOUT_SECONDS } from './receiver.ts';

/** No message names the URL, which is often the secret. */
export const webhook = defineReceiver({
  doc: `Posts each record as JSON, and the master's events as a list of them. The answer must have a status from
200 to 299. A redirect is not followed.`,
  settings: z.object({
    url: arg.text.describe('Where to post.'),
    headers: arg.mapping.default(new Map()).describe('Further headers, such as `Authorization`.'),
    timeout: arg.seconds
      .refine((seconds) => seconds > 0 && seconds <= 30, 'must be up to 30')
      .default(TIMEOUT_SECONDS)
      .describe('Seconds, up to 30.'),
    verify_ssl: arg.flag.default(true).describe("Check the server's certificate."),
    ca_bundle: arg.text.optional().describe("The authorities to trust, in place of the machine's."),
  }),
  async take(records, { url, headers, timeout, verify_ssl, ca_bundle }, context) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new UserError("'url' must be an http or https URL");
    const own = Array.from(headers, ([name, value]) => [str(name).toLowerCase(), str(value)]);
    const response = await sendRequest(
      {
        url,
        method: 'POST',
        headers: { 'content-type': 'application/json', ...Object.fromEntries(own) },
        body: jsonLine(records),
        verifyTls: verify_ssl,
        caBundle: ca_bundle,
        timeoutSeconds: timeout,
        // Most redirects would drop the body, and end in a success all the same.
        followsRedirects: false,
      },
      context,
    );
    response.destroy();
    const { statusCode = 0 } = response;
    if (statusCode < 200 || statusCode > 299) throw new UserError(`The receiver answered with status ${statusCode}`);
  },
});
