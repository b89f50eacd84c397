import { UserError } from '@saltern/values';

const HEADER_BYTES = 12;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

const crcStep = (crc: number, byte: number): number => (crc >>> 8) ^ (CRC_TABLE[(crc ^ byte) & 0xff] as number);

/**
 * Undoes the traditional encryption of zip files (APPNOTE, section 6.1), which `unzip` could do only with the password
 * on its command line. The last byte of the header must come out as `checkByte`.
 */
export async function* decrypt(
  chunks: AsyncIterable<Uint8Array>,
  password: string,
  checkByte: number,
): AsyncGenerator<Uint8Array> {
  let [first, second, third] = [0x12345678, 0x23456789, 0x34567890];
  const absorb = (byte: number): number => {
    first = crcStep(first, byte);
    second = (Math.imul(second + (first & 0xff), 134775813) + 1) | 0;
    third = crcStep(third, second >>> 24);
    return byte;
  };
  for (const byte of Buffer.from(password)) absorb(byte);
  let headerLeft = HEADER_BYTES;
  for await (const chunk of chunks) {
    const plain = chunk.map((byte) => absorb(byte ^ ((Math.imul(third | 2, (third | 2) ^ 1) >>> 8) & 0xff)));
    if (headerLeft > 0 && headerLeft <= plain.length && plain[headerLeft - 1] !== checkByte) {
      throw new UserError('the password is wrong');
    }
    yield plain.subarray(headerLeft);
    headerLeft = Math.max(0, headerLeft - plain.length);
  }
}
