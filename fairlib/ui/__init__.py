"""The app's state and widgets. The only package that draws with Streamlit."""
