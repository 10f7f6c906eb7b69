// Binary search in lists that are in order.

/** Counts the entries at the start of a list that pass a test. None after them may pass it. */
export function countWhile(list, test) {
  let low = 0;
  for (let high = list.length; low < high;) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Counts the entries whose at is no later than the given one. */
export const countUpTo = (list, at) => countWhile(list, entry => entry.at <= at);
