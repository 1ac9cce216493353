package org.apache.oozie.example;

import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.lib.IdentityReducer;

public final class SampleReducer extends IdentityReducer<LongWritable, Text> {}
