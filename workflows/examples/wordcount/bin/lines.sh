#!/bin/sh
# lines.sh FOLDER: writes the number of lines in each file of the input.
set -e
for file in input/*; do
  echo "reporter:status:counting $file" >&2
  echo "reporter:counter:input,files,1" >&2
  printf '%s\t%s\n' "${file#input/}" "$(wc -l <"$file")"
done >counts
put.sh "$1/part-0" <counts
