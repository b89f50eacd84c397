import type { GatewayParts } from './parts.ts';
import { encode } from './wire/msgpack.ts';

/** A sealed job as it goes on the wire. */
export async function publicationOf({ pair, config }: GatewayParts, load: Buffer): Promise<Buffer> {
  const { sign_pub_messages, publish_signing_algorithm: sig_algo } = config.settings;
  return encode({ enc: 'aes', load, ...(sign_pub_messages && { sig_algo, sig: await pair.sign(load, sig_algo) }) });
}
