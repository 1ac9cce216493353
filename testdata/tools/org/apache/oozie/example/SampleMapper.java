package org.apache.oozie.example;

import java.io.IOException;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.*;

/** Puts each line in upper case. */
public final class SampleMapper extends MapReduceBase implements Mapper<LongWritable, Text, LongWritable, Text> {
  public void map(LongWritable offset, Text line, OutputCollector<LongWritable, Text> out, Reporter reporter) throws IOException {
    out.collect(offset, new Text(line.toString().toUpperCase()));
  }
}
