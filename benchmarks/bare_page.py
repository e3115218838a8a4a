"""The least that a Streamlit page with one slider and one chart can be."""

import plotly.graph_objects as go
import streamlit as st

value = st.slider("Value", 0, 24, 12)
st.write(f"The value is {value}")
st.plotly_chart(go.Figure(go.Bar(x=["a", "b"], y=[value, 12])))
